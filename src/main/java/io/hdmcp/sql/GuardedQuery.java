package io.hdmcp.sql;

import static io.hdmcp.failure.Code.INVALID_SQL;
import static io.hdmcp.failure.Code.TOO_LARGE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Dataset;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** One read-only statement that has passed the guard. Nothing else that a caller writes reaches the engine. */
public final class GuardedQuery {
    /** Room for a list of several thousand addresses. */
    public static final int MAX_SQL_CHARACTERS = 128 * 1024;

    /** DuckDB's parser takes time as the square of a run of opening brackets, and cannot be stopped. */
    private static final int MAX_STACKED_BRACKETS = 500;
    /** An opening bracket that another could follow, be it after a comment. */
    private static final Pattern STACKED_BRACKET = Pattern.compile("\\((?!\\s*(?:[\\w'\")*]|-\\d))");

    private final String sql;
    private final SyntaxTree tree;
    private final List<String> tables;

    private GuardedQuery(String sql, SyntaxTree tree, List<String> tables) {
        this.sql = sql;
        this.tree = tree;
        this.tables = tables;
    }

    public static GuardedQuery parse(String sql, SqlParser parser) {
        if (sql.length() > MAX_SQL_CHARACTERS) {
            throw new Failure(TOO_LARGE, "The SQL is longer than " + MAX_SQL_CHARACTERS + " characters. Shorten it.");
        }
        if (STACKED_BRACKET.matcher(sql).results().count() > MAX_STACKED_BRACKETS) {
            throw SyntaxTree.nestedTooDeeply();
        }
        // The parser would stop at a NUL and answer for the part before it.
        if (sql.indexOf('\0') >= 0 || !UTF_8.newEncoder().canEncode(sql)) {
            throw new Failure(INVALID_SQL, "The SQL holds a NUL or half of a surrogate pair. Remove it.");
        }
        SyntaxTree tree = SyntaxTree.parse(sql, parser);
        return new GuardedQuery(sql, tree, new Guard(sql).check(tree));
    }

    /** The tables that it reads, each once, spelled as in the SQL. */
    public List<String> tables() {
        return tables;
    }

    /**
     * The SQL to run: the caller's, with its literals put into the engine's terms. It refuses what would get a wrong
     * answer. The tables of {@code datasets} must exist, and may be empty.
     */
    public String executable(SqlParser parser, List<Dataset> datasets) {
        BoundPlan plan = BoundPlan.of(sql, parser);
        Optional<SyntaxTree> rewritten = new Rewriter(plan, datasets, parser).rewrite(tree);
        if (rewritten.isEmpty()) {
            new CastCheck(tree).check(plan);
            return sql;
        }
        String printed = rewritten.get().print(parser);
        SyntaxTree reread = SyntaxTree.parse(printed, parser);
        // What runs is always text that the guard has seen, whatever the printer does with odd names.
        new Guard(printed, AddressFunctions.TEXT).check(reread);
        new CastCheck(reread).check(BoundPlan.of(printed, parser));
        return printed;
    }
}
