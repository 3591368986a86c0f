package io.hdmcp.sql;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlConstant;
import io.hdmcp.model.address.NamedNetworks;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.guard.CastCheck;
import io.hdmcp.sql.guard.SqlGuard;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.PivotPlaceholders;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SqlPreprocessor;
import io.hdmcp.sql.parse.SyntaxTree;
import io.hdmcp.sql.rewrite.AddressLabelRewrite;
import io.hdmcp.sql.rewrite.AddressListRewrite;
import io.hdmcp.sql.rewrite.AddressSyntaxRewrite;
import io.hdmcp.sql.rewrite.BoundStatement;
import io.hdmcp.sql.rewrite.CatalogRewrite;
import io.hdmcp.sql.rewrite.CurrentTimeRewrite;
import io.hdmcp.sql.rewrite.JsonRewrite;
import io.hdmcp.sql.rewrite.OrdinalityRewrite;
import io.hdmcp.sql.rewrite.ParameterRewrite;
import io.hdmcp.sql.rewrite.PivotRewrite;
import io.hdmcp.sql.rewrite.PivotValuesRewrite;
import io.hdmcp.sql.rewrite.RewriteFreeCheck;
import io.hdmcp.sql.rewrite.TableArgumentRewrite;
import io.hdmcp.sql.rewrite.TextAsAddressCheck;
import io.hdmcp.sql.rewrite.TimeWindowRewrite;
import io.hdmcp.sql.rewrite.TypedLiteralRewrite;
import io.hdmcp.sql.time.LocalTimes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One read-only statement that has passed the guard. Nothing else that a caller writes reaches the engine. */
public final class GuardedQuery {
    private final ParsedStatement original;
    private final SqlGuard.References references;

    private final ViewExpansion views;

    private GuardedQuery(ParsedStatement original, ViewExpansion views) {
        this.views = views;
        this.original = original;
        this.references = SqlGuard.forCallerSql().check(original.tree);
    }

    /**
     * Parses the SQL, expands its views and checks it with the guard. {@code values} has a value for each {@code $name}
     * parameter, and is null for SQL that may not have parameters.
     */
    public static GuardedQuery parse(
            String sql, @Nullable Map<String, SqlConstant> values, Definitions definitions, SqlParser parser) {
        ParsedStatement statement = parseStatement(sql, parser);
        ViewExpansion views = new ViewExpansion(parser);
        return new GuardedQuery(
                views.apply(values == null ? statement : ParameterRewrite.bind(statement, values, parser), definitions),
                views);
    }

    static ParsedStatement parseStatement(String sql, SqlParser parser) {
        ParsedStatement statement;
        try {
            statement = new SqlPreprocessor(sql).parse(parser, true);
        } catch (SyntaxTree.NotSelect maybePivot) {
            statement = new SqlPreprocessor(PivotPlaceholders.insertInto(sql)).parse(parser, false);
        }
        return statement.tree.matching(TableArgumentRewrite::appliesTo).isEmpty()
                ? statement
                : statement.rewrite(new TableArgumentRewrite(parser), parser);
    }

    public SqlGuard.References references() {
        return references;
    }

    /** Returns the notes for the caller about the views and datasets that the statement reads. */
    public List<String> notes(List<Dataset> datasets) {
        return views.notes(datasets);
    }

    /** Replaces references to information_schema and similar views with rows that describe {@code catalog}. */
    public GuardedQuery withCatalog(List<Dataset> catalog, SqlParser parser) {
        return references.readsCatalog()
                ? new GuardedQuery(original.rewrite(new CatalogRewrite(catalog, parser), parser), views)
                : this;
    }

    /**
     * Adds a list of values to each PIVOT that has none. {@code readTexts} runs a query on the fetched records, and
     * returns the values of its only column.
     */
    public GuardedQuery withPivotValues(SqlParser parser, Function<GuardedQuery, List<String>> readTexts) {
        if (!references.hasUnlistedPivot()) {
            return this;
        }
        return new GuardedQuery(
                new PivotValuesRewrite(original, parser, values -> {
                            GuardedQuery query = new GuardedQuery(values, views);
                            if (!query.references.readsOnly(references.tables())) {
                                throw new Failure(
                                        INVALID_SQL, "A PIVOT in a recursive query needs its values listed with IN.");
                            }
                            return readTexts.apply(query);
                        })
                        .apply(),
                views);
    }

    /** Rewrites the statement into SQL that DuckDB can run, and refuses SQL that would get a wrong answer. */
    public ExecutableStatement toExecutable(SqlParser parser, List<Dataset> datasets, StatementContext context) {
        CurrentTimeRewrite clock = new CurrentTimeRewrite(context.now(), original.tree, datasets, parser);
        ParsedStatement rewritten = original.rewrite(
                new JsonRewrite(parser)
                        .or(new AddressSyntaxRewrite(parser))
                        .or(clock)
                        .or(new TimeWindowRewrite(context.window(), parser))
                        .or(new PivotRewrite(parser))
                        .or(new OrdinalityRewrite(parser)),
                parser);
        BoundStatement bound;
        try {
            bound = new AddressLabelRewrite(parser, datasets)
                    .apply(new AddressListRewrite(parser, datasets).bind(guardAgain(rewritten)));
        } catch (Failure invalid) {
            throw views.withViewColumns(invalid);
        }

        ParsedStatement typed = bound.statement()
                .rewrite(
                        new TextAsAddressCheck(bound.plan(), parser)
                                .or(new TypedLiteralRewrite(bound.plan(), datasets, parser)),
                        parser);
        new CastCheck(typed.tree).check(typed.equals(bound.statement()) ? bound.plan() : typed.bind(parser, datasets));
        return ExecutableStatement.of(
                guardAgain(typed).sql,
                original.tree,
                datasets,
                clock.wasUsed(),
                context.definitions().networks(),
                LocalTimes.find(typed, parser, datasets));
    }

    /**
     * A shortcut for {@link #toExecutable} that returns empty unless the statement needs no rewrite and no check of its
     * casts. The statement is not bound, so it may still be invalid.
     */
    public Optional<ExecutableStatement> executableIfRewriteFree(List<Dataset> datasets) {
        return !references.readsCatalog() && RewriteFreeCheck.passes(original.tree, datasets)
                ? Optional.of(ExecutableStatement.of(
                        original.sql, original.tree, datasets, false, NamedNetworks.NONE, Set.of()))
                : Optional.empty();
    }

    /**
     * Checks the rewritten SQL too, so that the engine never runs unchecked text, even if DuckDB's SQL printer
     * mishandles an unusual name.
     */
    private ParsedStatement guardAgain(ParsedStatement statement) {
        SqlGuard.forRewrittenSql().checkRewrite(statement.tree, references.tables());
        return statement;
    }
}
