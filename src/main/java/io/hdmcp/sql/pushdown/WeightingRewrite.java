package io.hdmcp.sql.pushdown;

import static io.hdmcp.sql.parse.SyntaxTree.isClass;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.SqlNames;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Rewrites a statement to read a dataset whose rows each represent several records. The weight column is passed up
 * through subqueries and CTEs to the first aggregates, where {@code sum(x)} becomes {@code sum(x * weight)}, and so on.
 * The plan of the rewritten statement must be verified, because the syntax alone does not show every aggregate.
 */
final class WeightingRewrite {
    private static final String WEIGHT = Grouping.WEIGHT.name();

    /**
     * In these templates, _0 is the call's FILTER and _1 its argument. A row that an outer join adds has no weight, and
     * counts once.
     */
    private static final String WEIGHTED_SUM = "sum(%scoalesce(" + WEIGHT + ", 1)) FILTER (_0)";

    private static final String SUM = WEIGHTED_SUM.formatted("_1 * ");
    private static final String COUNT_STAR = "coalesce(" + WEIGHTED_SUM.formatted("") + ", 0)::BIGINT";
    private static final String COUNT =
            "coalesce(" + WEIGHTED_SUM.formatted("(_1 IS NOT NULL)::INTEGER * ") + ", 0)::BIGINT";
    private static final String COUNT_IF = WEIGHTED_SUM.formatted("_1::BOOLEAN::INTEGER * ");

    /** DuckDB divides with more precision than a DOUBLE has, so {@code sum / count} could differ in the last digit. */
    private static final String AVERAGE =
            "finalize(to_aggregate_state({count: " + COUNT + "::UBIGINT, value: " + SUM + "}, 'avg', ['HUGEINT']))";

    private final String table;
    private final SqlParser parser;
    private final Set<Integer> locationsToWeight = new HashSet<>();

    private WeightingRewrite(Dataset dataset, SqlParser parser) {
        this.table = SqlNames.foldCase(dataset.name());
        this.parser = parser;
    }

    static ParsedStatement apply(String sql, Dataset dataset, SqlParser parser) {
        SyntaxTree tree = SyntaxTree.parse(sql, parser, offset -> "");
        if (!tree.matching(node -> node.path("type").asText().equals("SHOW_REF"))
                .isEmpty()) {
            throw new NotPushableException("It uses DESCRIBE or SUMMARIZE.");
        }
        WeightingRewrite rewrite = new WeightingRewrite(dataset, parser);
        rewrite.visitQuery(tree.root(), Map.of(rewrite.table, true), false);
        ParsedStatement withWeightColumns = new ParsedStatement(sql, tree, offset -> "");
        return rewrite.locationsToWeight.isEmpty()
                ? withWeightColumns.reparse(tree, parser)
                : withWeightColumns.rewrite((node, enclosing) -> rewrite.weighted(node), parser);
    }

    /**
     * Passes the weight column up through the query. Returns whether it became the query's last column.
     *
     * @param outerTables for each table name in scope, whether that table has the weight column
     * @param mayAddColumn false where the number of columns matters, as in the statement's result or after IN
     */
    private boolean visitQuery(JsonNode query, Map<String, Boolean> outerTables, boolean mayAddColumn) {
        Map<String, Boolean> tables = new HashMap<>(outerTables);
        for (JsonNode cte : query.at("/cte_map/map")) {
            tables.put(
                    SqlNames.foldCase(cte.path("key").asText()), visitQuery(cte.at("/value/query_node"), tables, true));
        }
        boolean keepsRepeats = query.path("modifiers")
                .valueStream()
                .noneMatch(modifier -> modifier.path("type").asText().equals("DISTINCT_MODIFIER"));
        if (query.has("select_list")) {
            return visitSelect((ObjectNode) query, tables, mayAddColumn && keepsRepeats);
        }
        boolean isUnionAll = query.path("setop_type").asText().startsWith("UNION")
                && query.path("setop_all").asBoolean();
        boolean hasWeight = false;
        for (JsonNode branch : query.path("children")) {
            hasWeight |= visitQuery(branch, tables, mayAddColumn && isUnionAll);
        }
        return hasWeight;
    }

    private boolean visitSelect(ObjectNode select, Map<String, Boolean> tables, boolean mayAddColumn) {
        Set<String> weightedSources = visitSource(select.path("from_table"), tables);
        List<JsonNode> nodes = new ArrayList<>();
        select.propertyStream()
                .filter(clause -> !Set.of("from_table", "cte_map").contains(clause.getKey()))
                .forEach(clause -> visitExpressions(clause.getValue(), tables, nodes::add));
        if (weightedSources.isEmpty()) {
            return false;
        }
        boolean isAggregating = !select.path("group_sets").isEmpty()
                || select.path("aggregate_handling").asText().equals("FORCE_AGGREGATES");
        for (JsonNode node : nodes) {
            if (isClass(node, "POSITIONAL_REFERENCE")
                    || (isClass(node, "STAR") && node.path("columns").asBoolean())) {
                throw new NotPushableException(
                        "It picks the records' columns with COLUMNS, or by a position such as #1.");
            }
            String source = SqlNames.foldCase(node.path("relation_name").asText());
            if (isClass(node, "STAR") && (source.isEmpty() || weightedSources.contains(source))) {
                node.<ArrayNode>withArray("exclude_list").add(WEIGHT);
            }
            if (needsWeight(node)) {
                locationsToWeight.add(SyntaxTree.location(node));
            }
            isAggregating |= needsWeight(node) || ignoresRepeats(node);
        }
        if (mayAddColumn && !isAggregating) {
            select.withArrayProperty("select_list").add(SyntaxTemplate.expression(WEIGHT, parser));
            return true;
        }
        return false;
    }

    /** Returns the names or aliases of the tables in the FROM clause that have the weight column. */
    private Set<String> visitSource(JsonNode source, Map<String, Boolean> tables) {
        String name = SqlNames.foldCase(source.path("table_name").asText());
        String alias = SqlNames.foldCase(source.path("alias").asText());
        return switch (source.path("type").asText()) {
            case "BASE_TABLE" -> tables.getOrDefault(name, false) ? Set.of(alias.isEmpty() ? name : alias) : Set.of();
            case "SUBQUERY" -> visitQuery(source.at("/subquery/node"), tables, true) ? Set.of(alias) : Set.of();
            case "JOIN" -> {
                visitExpressions(source.path("condition"), tables, node -> {});
                Set<String> names = new HashSet<>(visitSource(source.path("left"), tables));
                Set<String> right = visitSource(source.path("right"), tables);
                names.addAll(source.path("join_type").asText().matches("SEMI|ANTI") ? Set.of() : right);
                yield names;
            }
            case "PIVOT" -> {
                if (!visitSource(source.path("source"), tables).isEmpty()) {
                    throw new NotPushableException(
                            "It applies PIVOT or UNPIVOT to records. Aggregate them in a subquery first.");
                }
                yield Set.of();
            }
            default -> {
                visitExpressions(source, tables, node -> {});
                yield Set.of();
            }
        };
    }

    /** Calls {@code visitor} with each node that belongs to the enclosing SELECT. Subqueries are visited separately. */
    private void visitExpressions(JsonNode node, Map<String, Boolean> tables, Consumer<JsonNode> visitor) {
        if (isClass(node, "SUBQUERY")) {
            visitQuery(node.at("/subquery/node"), tables, false);
            visitExpressions(node.path("child"), tables, visitor);
        } else if (node.isContainerNode()) {
            visitor.accept(node);
            node.forEach(part -> visitExpressions(part, tables, visitor));
        }
    }

    /**
     * Whether the call must be weighted. In {@code x.count()}, the argument is parsed as part of the function's name.
     * Such a call is left unchanged, and the verification of the plan then declines the pushdown.
     */
    private static boolean needsWeight(JsonNode node) {
        return isClass(node, "FUNCTION")
                && AggregateCalls.WEIGHTED.contains(SyntaxTree.functionName(node))
                && !node.path("distinct").asBoolean()
                && node.at("/qualified_name/path").size() == 1;
    }

    private static boolean ignoresRepeats(JsonNode node) {
        return isClass(node, "FUNCTION")
                && (node.path("distinct").asBoolean()
                        || AggregateCalls.IGNORING_REPEATS.containsKey(SyntaxTree.functionName(node)));
    }

    private static boolean isCondition(JsonNode node) {
        return node.path("type").asText().matches("(COMPARE|CONJUNCTION|OPERATOR_IS)_.*|OPERATOR_NOT")
                || SyntaxTree.functionName(node).equals("<<=");
    }

    private Optional<ObjectNode> weighted(ObjectNode call) {
        if (!needsWeight(call) || !locationsToWeight.contains(SyntaxTree.location(call))) {
            return Optional.empty();
        }
        List<JsonNode> operands = new ArrayList<>(SyntaxTree.arguments(call));
        String template = switch (operands.isEmpty() ? "count_star" : SyntaxTree.functionName(call)) {
            case "count_star" -> COUNT_STAR;
            case "count" -> COUNT;
            case "count_if", "countif" -> COUNT_IF;
            case "sum" -> isCondition(operands.get(0)) ? COUNT_IF : SUM;
            default -> AVERAGE;
        };
        boolean hasFilter = call.hasNonNull("filter");
        operands.add(0, call.path("filter"));
        return Optional.of(SyntaxTemplate.expression(
                hasFilter ? template : template.replace(" FILTER (_0)", ""),
                parser,
                operands.toArray(JsonNode[]::new)));
    }
}
