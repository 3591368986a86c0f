package io.hdmcp.sql;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlConstant;
import io.hdmcp.sql.guard.CastCheck;
import io.hdmcp.sql.guard.Growth;
import io.hdmcp.sql.guard.Repeats;
import io.hdmcp.sql.guard.SqlGuard;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SqlPreprocessor;
import io.hdmcp.sql.parse.SyntaxTree;
import io.hdmcp.sql.rewrite.AddressListRewrite;
import io.hdmcp.sql.rewrite.AddressSyntaxRewrite;
import io.hdmcp.sql.rewrite.CurrentTimeRewrite;
import io.hdmcp.sql.rewrite.ParameterRewrite;
import io.hdmcp.sql.rewrite.PivotRewrite;
import io.hdmcp.sql.rewrite.RewriteFreeCheck;
import io.hdmcp.sql.rewrite.TypedLiteralRewrite;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One read-only statement that has passed the guard. Nothing else that a caller writes reaches the engine. */
public final class GuardedQuery {
    private final ParsedStatement original;
    private final List<String> tables;

    private GuardedQuery(ParsedStatement original) {
        this.original = original;
        this.tables = SqlGuard.forCallerSql().check(original.tree);
    }

    public static GuardedQuery parse(String sql, SqlParser parser) {
        return new GuardedQuery(parseStatement(sql, parser));
    }

    /** With a value for each {@code $name}. */
    public static GuardedQuery parse(String sql, Map<String, SqlConstant> values, SqlParser parser) {
        return new GuardedQuery(ParameterRewrite.bind(parseStatement(sql, parser), values, parser));
    }

    private static ParsedStatement parseStatement(String sql, SqlParser parser) {
        SqlPreprocessor text = new SqlPreprocessor(sql);
        SyntaxTree tree = SyntaxTree.parse(text.normalized, parser, text::describeLocation);
        text.checkNumbers(tree);
        return new ParsedStatement(text.normalized, tree, text::describeLocation);
    }

    /** The tables that it reads, each once, spelled as in the SQL. */
    public List<String> tables() {
        return tables;
    }

    /**
     * Puts the statement into the engine's terms, and refuses what would get a wrong answer or exhaust the process.
     */
    public ExecutableStatement toExecutable(SqlParser parser, List<Dataset> datasets, long nowSeconds) {
        Growth.check(original.tree, datasets);
        CurrentTimeRewrite clock = new CurrentTimeRewrite(nowSeconds, original.tree, datasets, parser);
        ParsedStatement rewritten = original.rewrite(
                new AddressSyntaxRewrite(parser)
                        .or(clock)
                        .or(new Repeats(parser))
                        .or(new PivotRewrite(parser)),
                parser);
        AddressListRewrite.BoundStatement bound = new AddressListRewrite(parser, datasets).bind(guardAgain(rewritten));
        ParsedStatement typed =
                bound.statement().rewrite(new TypedLiteralRewrite(bound.plan(), datasets, parser), parser);
        new CastCheck(typed.tree).check(typed.equals(bound.statement()) ? bound.plan() : typed.bind(parser, datasets));
        return ExecutableStatement.of(guardAgain(typed).sql, original.tree, datasets, clock.wasUsed());
    }

    /** The same as {@link #toExecutable} for a statement that needs none of its work, but not bound: it may not be valid. */
    public Optional<ExecutableStatement> executableIfRewriteFree(List<Dataset> datasets) {
        if (!RewriteFreeCheck.passes(original.tree, datasets)) {
            return Optional.empty();
        }
        Growth.check(original.tree, datasets);
        return Optional.of(ExecutableStatement.of(original.sql, original.tree, datasets, false));
    }

    /** The engine only ever gets text that the guard has seen, whatever the printer does with odd names. */
    private ParsedStatement guardAgain(ParsedStatement statement) {
        if (!statement.equals(original)
                && !Set.copyOf(tables).containsAll(SqlGuard.forRewrittenSql().check(statement.tree))) {
            throw new IllegalStateException("A rewrite changed the tables that a statement reads");
        }
        return statement;
    }
}
