package io.hdmcp.sql;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.address.NamedNetworks;
import io.hdmcp.sql.guard.SqlGuard;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTree;
import io.hdmcp.sql.pushdown.PushdownExtractor;
import io.hdmcp.sql.pushdown.ScanRequirement;
import io.hdmcp.sql.pushdown.ShortLists;
import io.hdmcp.sql.rewrite.PrefixJoinRewrite;
import io.hdmcp.sql.time.TimeConditions;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A statement in the form that the engine runs, with the facts about it that the service and the engine need.
 *
 * @param hasSmallLimit whether the statement ends in a LIMIT of under a thousand
 * @param usesCurrentTime whether the statement reads the current time, as now() does
 * @param mayHaveTimeCondition false if the statement cannot have a condition on time, so that {@link #checkAgainst}
 *     need not plan it
 * @param hasPrefixColumn whether the statement matches addresses against prefixes that come from a column
 * @param functions the names of the functions that the statement calls
 * @param networks the named networks that ip_label looks addresses up in
 * @param localTimeColumns the positions of the result's columns whose times are not in UTC
 */
public record ExecutableStatement(
        String sql,
        boolean hasSmallLimit,
        boolean usesCurrentTime,
        boolean mayHaveTimeCondition,
        boolean hasPrefixColumn,
        Set<String> functions,
        NamedNetworks networks,
        Set<Integer> localTimeColumns)
        implements Serializable {
    private static final List<String> CONDITION_KEYS =
            List.of("where_clause", "having", "qualify", "filter", "case_checks", "join_type", "pivots");
    private static final Pattern PREDICATE_FUNCTION =
            Pattern.compile(".*(~|@|like|_with|contains|regexp_|(?<!ip_)prefix|suffix|if$).*");

    static ExecutableStatement of(
            String sql,
            SyntaxTree original,
            List<Dataset> datasets,
            boolean usesCurrentTime,
            NamedNetworks networks,
            Set<Integer> localTimeColumns) {
        Set<String> functions = original.matching(node -> node.has("function_name")).stream()
                .map(SyntaxTree::functionName)
                .collect(Collectors.toSet());
        boolean hasCondition =
                hasCondition(original) || functions.stream().anyMatch(PREDICATE_FUNCTION.asMatchPredicate());
        return new ExecutableStatement(
                sql,
                endsInSmallLimit(original),
                usesCurrentTime,
                hasCondition && mayReadTime(original, datasets),
                PrefixJoinRewrite.mayApplyTo(original),
                functions,
                networks,
                localTimeColumns);
    }

    private static boolean endsInSmallLimit(SyntaxTree tree) {
        return tree.root()
                .path("modifiers")
                .valueStream()
                .anyMatch(
                        modifier -> modifier.at("/limit/literal/kind").asText().equals("INTEGER")
                                && modifier.at("/limit/literal/text").asText().length() <= 3
                                && modifier.path("limit_type").asText().equals("ROW_COUNT"));
    }

    private static boolean hasCondition(SyntaxTree tree) {
        return !tree.matching(node -> node.path("type").asText().startsWith("COMPARE_")
                        || CONDITION_KEYS.stream().anyMatch(node::hasNonNull))
                .isEmpty();
    }

    /** Whether the statement names a time column, or could read one through a star, a position, USING or an alias. */
    private static boolean mayReadTime(SyntaxTree tree, List<Dataset> datasets) {
        Set<String> times = datasets.stream()
                .flatMap(dataset -> dataset.fields().stream().filter(dataset::holdsTimesIn))
                .map(field -> SqlNames.foldCase(field.name()))
                .collect(Collectors.toSet());
        return !times.isEmpty()
                && (!Collections.disjoint(SyntaxTree.columnNamesIn(tree.root()), times)
                        || !tree.matching(node -> SyntaxTree.isClass(node, "STAR")
                                        || SyntaxTree.isClass(node, "POSITIONAL_REFERENCE")
                                        || !node.path("using_columns").isEmpty()
                                        || !node.path("column_name_alias").isEmpty())
                                .isEmpty());
    }

    /**
     * Checks the statement's conditions on time against the window (see {@link TimeConditions#check}), and returns the
     * notes for the caller.
     */
    public List<String> checkAgainst(TimeWindow window, long fetchedAt, SqlParser parser, List<Dataset> datasets) {
        List<String> notes = new ArrayList<>();
        if (mayHaveTimeCondition) {
            TimeConditions.check(parser.optimize(sql, datasets), datasets, window, fetchedAt)
                    .ifPresent(notes::add);
        }
        if (usesNetworks() && networks.names().isEmpty()) {
            notes.add(
                    "ip_label is NULL for every address, because proxies.yaml names no networks. Only private addresses are known to be inside.");
        }
        return notes;
    }

    public boolean usesNetworks() {
        return functions.contains("ip_label");
    }

    /** Returns the filter and columns that the statement needs from each dataset, in the order of {@code datasets}. */
    public List<ScanRequirement> scanRequirements(
            SqlParser parser, List<Dataset> datasets, ShortLists.Tables shortTables) {
        return PushdownExtractor.extract(parser.optimize(sql, datasets), datasets, shortTables);
    }

    /**
     * Returns the statement's SQL after {@link PrefixJoinRewrite#apply}. {@code tables} must include every table of the
     * fetch.
     */
    public String withHashJoins(SqlParser parser, List<Dataset> tables, Function<String, OptionalLong> indexOf) {
        if (!hasPrefixColumn) {
            return sql;
        }
        Function<ParsedStatement, String> guarded = statement -> {
            SqlGuard.forOptimizedSql()
                    .checkRewrite(
                            statement.tree, tables.stream().map(Dataset::name).toList());
            return statement.sql;
        };
        ParsedStatement original = new ParsedStatement(sql, SyntaxTree.parse(sql, parser, offset -> ""), offset -> "");
        return guarded.apply(new PrefixJoinRewrite(parser, tables).apply(original, guarded.andThen(indexOf)));
    }

    /** Returns a copy that runs {@code equivalent}, which must produce the same result as this statement's SQL. */
    public ExecutableStatement withSql(String equivalent) {
        return new ExecutableStatement(
                equivalent,
                hasSmallLimit,
                usesCurrentTime,
                mayHaveTimeCondition,
                hasPrefixColumn,
                functions,
                networks,
                localTimeColumns);
    }
}
