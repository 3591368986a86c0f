package io.hdmcp.sql;

import io.hdmcp.schema.Constant;
import io.hdmcp.schema.Dataset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One read-only statement that has passed the guard. Nothing else that a caller writes reaches the engine. */
public final class GuardedQuery {
    private final Draft written;
    private final List<String> tables;

    private GuardedQuery(Draft written) {
        this.written = written;
        this.tables = Guard.ofCallers().check(written.tree);
    }

    public static GuardedQuery parse(String sql, SqlParser parser) {
        return new GuardedQuery(draft(sql, parser));
    }

    /** With a value for each {@code $name}. */
    public static GuardedQuery parse(String sql, Map<String, Constant> values, SqlParser parser) {
        return new GuardedQuery(Parameters.bind(draft(sql, parser), values, parser));
    }

    private static Draft draft(String sql, SqlParser parser) {
        SqlText text = new SqlText(sql);
        SyntaxTree tree = SyntaxTree.parse(text.decimal, parser, text::where);
        text.checkNumbers(tree);
        return new Draft(text.decimal, tree, text::where);
    }

    /** The tables that it reads, each once, spelled as in the SQL. */
    public List<String> tables() {
        return tables;
    }

    /**
     * Puts the statement into the engine's terms, and refuses what would get a wrong answer or exhaust the process. The
     * tables of {@code datasets} must exist, and may be empty.
     */
    public Executable executable(SqlParser parser, List<Dataset> datasets, long nowSeconds) {
        Growth.check(written.tree, datasets);
        PinnedClock clock = new PinnedClock(nowSeconds, written.tree, datasets, parser);
        Draft spelled = written.rewrite(
                new Spellings(parser).or(clock).or(new Repeats(parser)).or(new Pivots(parser)), parser);
        AddressLists.Bound bound = new AddressLists(parser, datasets).bind(reguard(spelled));
        Draft typed = bound.draft().rewrite(new TypedLiterals(bound.plan(), datasets, parser), parser);
        new CastCheck(typed.tree).check(typed.equals(bound.draft()) ? bound.plan() : typed.bind(parser, datasets));
        return new Executable(reguard(typed).sql, written.tree, clock.wasRead());
    }

    /** The same as {@link #executable} for a statement that needs none of its work, but not bound: it may not be valid. */
    public Optional<Executable> ifPlain(List<Dataset> datasets) {
        if (!Plain.is(written.tree, datasets)) {
            return Optional.empty();
        }
        Growth.check(written.tree, datasets);
        return Optional.of(new Executable(written.sql, written.tree, false));
    }

    /** The engine only ever gets text that the guard has seen, whatever the printer does with odd names. */
    private Draft reguard(Draft draft) {
        if (!draft.equals(written)
                && !Set.copyOf(tables).containsAll(Guard.ofRewrites().check(draft.tree))) {
            throw new IllegalStateException("A rewrite changed the tables that a statement reads");
        }
        return draft;
    }
}
