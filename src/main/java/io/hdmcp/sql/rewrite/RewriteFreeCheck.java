package io.hdmcp.sql.rewrite;

import static io.hdmcp.sql.parse.SyntaxTree.functionName;
import static io.hdmcp.sql.parse.SyntaxTree.isClass;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.SqlType;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Recognises, from the syntax and the schema, statements that no rewrite would change and no check of casts could
 * refuse, such as most follow-ups that only regroup. Binding a statement to find that out would cost as much as running
 * it over a small fetch.
 */
public final class RewriteFreeCheck {
    private static final Set<String> ALLOWED_NODES = Set.of(
            "SELECT_NODE",
            "BASE_TABLE",
            "SUBQUERY",
            "ORDER_MODIFIER",
            "LIMIT_MODIFIER",
            "DISTINCT_MODIFIER",
            "ORDER_DEFAULT",
            "ASCENDING",
            "DESCENDING",
            "COLUMN_REF",
            "VALUE_CONSTANT",
            "FUNCTION",
            "STAR",
            "OPERATOR_CAST",
            "TYPE",
            "CONJUNCTION_AND",
            "CONJUNCTION_OR",
            "OPERATOR_NOT",
            "OPERATOR_IS_NULL",
            "OPERATOR_IS_NOT_NULL");

    private static final Set<String> ALLOWED_FUNCTIONS = Set.of(
            "count_star",
            "count",
            "sum",
            "avg",
            "min",
            "max",
            "median",
            "quantile_cont",
            "quantile_disc",
            "stddev",
            "round",
            "trunc",
            "abs",
            "+",
            "-",
            "*",
            "/",
            "//",
            "%",
            "&",
            "|",
            "ip_prefix",
            "time_bucket",
            "date_trunc",
            "epoch",
            "to_seconds",
            "to_minutes",
            "to_hours");

    private static final Set<String> ALLOWED_TYPES = Set.of("interval", "double", "bigint", "integer");

    /** Matches literals that cannot be an address, a time of day or a number beyond 64 bits. */
    private static final Pattern HARMLESS_LITERAL = Pattern.compile("[\\w -]{0,18}|\\d{1,9}\\.\\d{1,9}");

    private RewriteFreeCheck() {}

    public static boolean passes(SyntaxTree tree, List<Dataset> datasets) {
        if (!tree.matching(node -> !isRewriteFree(node)).isEmpty()) {
            return false;
        }
        Set<String> names = SyntaxTree.columnNamesIn(tree.root());
        Set<SqlType> types = datasets.stream()
                .flatMap(dataset -> dataset.fields().stream())
                .filter(field -> names.contains(SqlNames.foldCase(field.name())))
                .map(Field::sqlType)
                .collect(Collectors.toSet());
        boolean mayCompareTextWithTime = types.contains(SqlType.VARCHAR)
                && (types.contains(SqlType.TIMESTAMP) || types.contains(SqlType.TIMESTAMP_NS));
        return !mayCompareTextWithTime
                && !types.contains(SqlType.UHUGEINT)
                && !types.contains(SqlType.BIGNUM)
                // Only a table that is cached in memory has rowid. Binding refuses it for every table, so that the
                // answer does not depend on the cache.
                && !names.contains("rowid")
                && names.stream().noneMatch(CurrentTimeRewrite::isKeyword);
    }

    private static boolean isRewriteFree(JsonNode node) {
        String type = node.path("type").asText();
        if (isClass(node, "SUBQUERY")
                || !(type.isEmpty() || type.startsWith("COMPARE_") || ALLOWED_NODES.contains(type))) {
            return false;
        }
        return switch (type) {
            case "FUNCTION" ->
                ALLOWED_FUNCTIONS.contains(functionName(node))
                        && node.at("/qualified_name/path").size() == 1;
            case "TYPE" -> ALLOWED_TYPES.contains(SyntaxTree.typeName(node));
            case "VALUE_CONSTANT" ->
                HARMLESS_LITERAL.matcher(node.at("/literal/text").asText()).matches();
            case "STAR" ->
                !node.path("columns").asBoolean() && node.path("rename_list").isEmpty();
            default ->
                node.path("column_name_alias").isEmpty()
                        && node.path("cte_map").path("map").isEmpty();
        };
    }
}
