package io.hdmcp.sql;

import io.hdmcp.schema.Constant;
import io.hdmcp.schema.Dataset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One read-only statement that has passed the guard. Nothing else that a caller writes reaches the engine. */
public final class GuardedQuery {
    private final Draft original;
    private final List<String> tables;

    private GuardedQuery(Draft original) {
        this.original = original;
        this.tables = Guard.forCallerSql().check(original.tree);
    }

    public static GuardedQuery parse(String sql, SqlParser parser) {
        return new GuardedQuery(parseStatement(sql, parser));
    }

    /** With a value for each {@code $name}. */
    public static GuardedQuery parse(String sql, Map<String, Constant> values, SqlParser parser) {
        return new GuardedQuery(Parameters.bind(parseStatement(sql, parser), values, parser));
    }

    private static Draft parseStatement(String sql, SqlParser parser) {
        SqlText text = new SqlText(sql);
        SyntaxTree tree = SyntaxTree.parse(text.normalized, parser, text::describeLocation);
        text.checkNumbers(tree);
        return new Draft(text.normalized, tree, text::describeLocation);
    }

    /** The tables that it reads, each once, spelled as in the SQL. */
    public List<String> tables() {
        return tables;
    }

    /**
     * Puts the statement into the engine's terms, and refuses what would get a wrong answer or exhaust the process. The
     * tables of {@code datasets} must exist, and may be empty.
     */
    public Executable toExecutable(SqlParser parser, List<Dataset> datasets, long nowSeconds) {
        Growth.check(original.tree, datasets);
        PinnedClock clock = new PinnedClock(nowSeconds, original.tree, datasets, parser);
        Draft rewritten = original.rewrite(
                new Spellings(parser).or(clock).or(new Repeats(parser)).or(new Pivots(parser)), parser);
        AddressLists.Bound bound = new AddressLists(parser, datasets).bind(guardAgain(rewritten));
        Draft typed = bound.statement().rewrite(new TypedLiterals(bound.plan(), datasets, parser), parser);
        new CastCheck(typed.tree).check(typed.equals(bound.statement()) ? bound.plan() : typed.bind(parser, datasets));
        return new Executable(guardAgain(typed).sql, original.tree, clock.wasUsed());
    }

    /** The same as {@link #toExecutable} for a statement that needs none of its work, but not bound: it may not be valid. */
    public Optional<Executable> executableIfRewriteFree(List<Dataset> datasets) {
        if (!Plain.passes(original.tree, datasets)) {
            return Optional.empty();
        }
        Growth.check(original.tree, datasets);
        return Optional.of(new Executable(original.sql, original.tree, false));
    }

    /** The engine only ever gets text that the guard has seen, whatever the printer does with odd names. */
    private Draft guardAgain(Draft statement) {
        if (!statement.equals(original)
                && !Set.copyOf(tables).containsAll(Guard.forRewrittenSql().check(statement.tree))) {
            throw new IllegalStateException("A rewrite changed the tables that a statement reads");
        }
        return statement;
    }
}
