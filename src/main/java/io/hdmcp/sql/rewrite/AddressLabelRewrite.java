package io.hdmcp.sql.rewrite;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Converts addresses to text where they are mixed with labels, as in {@code coalesce(dst, 'unknown')}. DuckDB would
 * otherwise try to parse the label as an address. The syntax does not show which expressions are addresses, so each
 * candidate expression is tried in turn, and a change is kept only if the plan shows that it removed a cast from text
 * to an address.
 */
public final class AddressLabelRewrite {
    /** Limits the rewrites that are tried, because each makes DuckDB bind the whole statement again. */
    private static final int MAX_TRIALS = 64;

    private static final Set<String> CHOOSING_FUNCTIONS =
            Set.of("if", "list_value", "list_pack", "unpivot_list", "lag", "lead");
    private static final Set<String> CHOICES = Set.of("OPERATOR_COALESCE", "WINDOW_LAG", "WINDOW_LEAD");
    private static final Set<String> EQUALITIES =
            Set.of("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN");
    private static final String ALL_AS_TEXT =
            "SELECT " + JsonRewrite.ADDRESSES_AS_TEXT.replace("_0", "COLUMNS(*)") + " FROM ";

    private final SqlParser parser;
    private final List<Dataset> datasets;

    public AddressLabelRewrite(SqlParser parser, List<Dataset> datasets) {
        this.parser = parser;
        this.datasets = datasets;
    }

    public BoundStatement apply(BoundStatement start) {
        BoundStatement best = start;
        for (int i = 0; i < MAX_TRIALS && !labels(best.plan()).isEmpty(); i++) {
            List<JsonNode> candidates = best.statement().nodesInRewriteOrder(AddressLabelRewrite::mayMix, parser);
            if (i >= candidates.size()) {
                break;
            }
            JsonNode candidate = withoutPositions(candidates.get(i));
            BoundPlan before = best.plan();
            // An expression that is written twice, as in SELECT and GROUP BY, must change in both candidates.
            best = BoundStatement.tryRule(
                            best.statement(),
                            (node, enclosing) ->
                                    mayMix(node) && withoutPositions(node).equals(candidate)
                                            ? Optional.of(asText(node))
                                            : Optional.empty(),
                            parser,
                            datasets)
                    .filter(trial -> hasHelped(before, trial.plan(), isUnion(candidate)))
                    .orElse(best);
        }
        return best;
    }

    private static boolean hasHelped(BoundPlan before, BoundPlan after, boolean isUnion) {
        Map<String, Long> left = labels(after);
        return comparisonsThatNeedAddresses(after) >= comparisonsThatNeedAddresses(before)
                && labels(before).entrySet().stream()
                        // In a UNION with addresses, text that is neither a literal nor a cast is usually a list of
                        // addresses, in any notation, and should still be read as addresses.
                        .filter(label -> !isUnion
                                || label.getKey().startsWith("'")
                                || label.getKey().equals("OPERATOR_CAST"))
                        .anyMatch(label -> left.getOrDefault(label.getKey(), 0L) < label.getValue());
    }

    /**
     * Counts the labels: texts that are cast to addresses outside a comparison, except for valid address literals. The
     * key is a literal's value, or the kind of any other expression.
     */
    private static Map<String, Long> labels(BoundPlan plan) {
        return textsReadAsAddresses(plan)
                .filter(cast -> !isCompared(cast)
                        && cast.operand()
                                .stringConstant()
                                .flatMap(Address::parse)
                                .isEmpty())
                .collect(Collectors.groupingBy(
                        cast -> cast.operand()
                                .stringConstant()
                                .map(SqlNames::literal)
                                .orElse(cast.operand().node().path("type").asText()),
                        Collectors.counting()));
    }

    /**
     * Counts the comparisons that would match the wrong rows if their addresses became text, such as those with a
     * prefix, a range or an address in another notation.
     */
    private static long comparisonsThatNeedAddresses(BoundPlan plan) {
        return plan.expressions().stream()
                .filter(expression ->
                        (expression.parent() == null && expression.inJoinCondition() && expression.containsAddress())
                                || (!isChoice(expression)
                                        && expression.arguments().stream()
                                                        .filter(BoundPlan.Expression::containsAddress)
                                                        .count()
                                                > 1
                                        && !hasSameResultOnText(expression)))
                .count();
    }

    private static boolean isChoice(BoundPlan.Expression expression) {
        return CHOICES.contains(expression.node().path("type").asText())
                || CHOOSING_FUNCTIONS.contains(expression.function());
    }

    /**
     * Whether the comparison has the same result on text. That is true of an equality whose literals are all labels, or
     * addresses in the notation that hd-mcp prints.
     */
    private static boolean hasSameResultOnText(BoundPlan.Expression comparison) {
        return EQUALITIES.contains(comparison.node().path("type").asText())
                && comparison.arguments().stream()
                                .filter(argument -> argument.operand()
                                        .stringConstant()
                                        .filter(text -> argument.isCast() && isLabelOrPrintedAddress(text))
                                        .isEmpty())
                                .count()
                        <= 1;
    }

    private static boolean isLabelOrPrintedAddress(String text) {
        return Prefix.parse(text).isEmpty()
                || Address.parse(text).map(Address::toString).equals(Optional.of(text));
    }

    private static Stream<BoundPlan.Expression> textsReadAsAddresses(BoundPlan plan) {
        return plan.expressions().stream()
                .filter(cast -> cast.isCast()
                        && cast.type().equals(SqlType.ADDRESS_STORAGE_TYPE)
                        && cast.operand().type().equals("VARCHAR"));
    }

    private static boolean isCompared(BoundPlan.Expression cast) {
        return cast.parent() == null
                ? cast.inJoinCondition()
                : cast.parent().type().equals("BOOLEAN");
    }

    private static boolean mayMix(JsonNode node) {
        List<JsonNode> values = valuesOf(node);
        return isUnion(node)
                || isUnpivot(node)
                || (values.size() > 1
                        && !values.stream().allMatch(value -> SyntaxTree.isClass(value, "CONSTANT"))
                        && values.stream()
                                .noneMatch(value ->
                                        value.at("/literal/kind").asText().equals("INTEGER")));
    }

    private static boolean isUnion(JsonNode node) {
        return node.path("setop_type").asText().startsWith("UNION");
    }

    private static boolean isUnpivot(JsonNode node) {
        return !node.at("/pivots/0/unpivot_names").isEmpty();
    }

    /** Returns the subexpressions that supply the node's value, such as the branches of a CASE. */
    private static List<JsonNode> valuesOf(JsonNode node) {
        if (SyntaxTree.isClass(node, "CASE")) {
            return Stream.concat(
                            node.path("case_checks").valueStream().map(check -> check.get("then_expr")),
                            Stream.of(node.get("else_expr")))
                    .toList();
        }
        if (node.path("type").asText().equals("OPERATOR_COALESCE")) {
            return node.path("children").valueStream().toList();
        }
        String function = SyntaxTree.functionName(node);
        List<JsonNode> values =
                new ArrayList<>(CHOOSING_FUNCTIONS.contains(function) ? SyntaxTree.arguments(node) : List.of());
        if (values.size() > 1 && !function.startsWith("list")) {
            // Skip the condition of if(), or the offset of lag() and lead().
            values.remove(function.equals("if") ? 0 : 1);
        }
        return values;
    }

    private ObjectNode asText(ObjectNode node) {
        if (isUnion(node)) {
            ArrayNode branches = node.withArrayProperty("children");
            for (int i = 0; i < branches.size(); i++) {
                branches.set(i, SyntaxTemplate.query(ALL_AS_TEXT + "(FROM t)", parser, branches.get(i)));
            }
        } else if (isUnpivot(node)) {
            ObjectNode source = SyntaxTemplate.subquery(ALL_AS_TEXT + "t", Json.object(), parser);
            source.withObject("/subquery/node").set("from_table", node.get("source"));
            node.set("source", source);
        }
        for (JsonNode value : valuesOf(node)) {
            if (!SyntaxTree.isClass(value, "CONSTANT")) {
                ObjectNode text = SyntaxTemplate.expression(JsonRewrite.ADDRESSES_AS_TEXT, parser, value);
                ((ObjectNode) value).removeAll().setAll(text);
            }
        }
        return node;
    }

    private static JsonNode withoutPositions(JsonNode node) {
        JsonNode copy = node.deepCopy();
        SyntaxTree.forEachObject(
                copy, part -> ((ObjectNode) part).remove(List.of("query_location", "query_location_length", "alias")));
        return copy;
    }
}
