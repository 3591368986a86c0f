package io.hdmcp.sql.pushdown;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Field;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.sql.parse.BoundPlan;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Translates the conditions of a plan into filters. SQL has three truth values, so NOT is not a set complement: each
 * method returns either the records for which an expression is true or those for which it is false. A condition that
 * cannot be translated becomes a filter that passes every record.
 */
final class PredicateTranslator {
    private static final String NOT_A_COMPARISON =
            "Only =, <>, <, >, IN, BETWEEN, <<= and IS NULL are pushed, between a bare column and constants."
                    + " Write addr <<= '10.0.0.0/8' in place of a mask or LIKE, and ts >= '...' in place of a function of the time.";

    private static final Map<String, String> COMMUTED_OPERATORS = Map.of("<", ">", ">", "<", "<=", ">=", ">=", "<=");

    private final List<Optional<Field>> columns;
    private final Map<Integer, Filter> marks;

    PredicateTranslator(List<Optional<Field>> columns) {
        this(columns, Map.of());
    }

    /**
     * {@code marks} maps the index of each computed boolean column, such as the result of {@code x IN (list)}, to the
     * records for which it can be true.
     */
    PredicateTranslator(List<Optional<Field>> columns, Map<Integer, Filter> marks) {
        this.columns = columns;
        this.marks = marks;
    }

    /** Returns the field if the expression is a bare reference to it. */
    Optional<Field> column(JsonNode expression) {
        return expression.path("type").asText().equals("BOUND_REF")
                ? columns.get(expression.path("index").asInt())
                : Optional.empty();
    }

    /**
     * Returns a filter that passes every record for which the condition is true. {@code onNotPushable} receives the
     * reason for each part that cannot be translated.
     */
    Filter whereTrue(JsonNode condition, Consumer<String> onNotPushable) {
        return where(condition, true, onNotPushable);
    }

    Filter where(JsonNode condition, boolean truth, Consumer<String> onNotPushable) {
        List<JsonNode> operands = condition.path("children").valueStream().toList();
        String type = condition.path("type").asText();
        try {
            return switch (type) {
                case "CONJUNCTION_AND", "CONJUNCTION_OR" ->
                    combine(
                            operands.stream()
                                    .map(operand -> where(operand, truth, onNotPushable))
                                    .toList(),
                            type.endsWith("AND") == truth);
                case "OPERATOR_NOT" -> where(operands.get(0), !truth, onNotPushable);
                case "OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL" ->
                    operand(operands.get(0)).whereNull(type.contains("NOT") != truth);
                case "COMPARE_IN", "COMPARE_NOT_IN" ->
                    inList(operands.get(0), operands.subList(1, operands.size()), type.contains("NOT") != truth);
                case "COMPARE_BETWEEN" -> between(condition, operands, truth, onNotPushable);
                case "VALUE_CONSTANT" ->
                    !constant(condition).isNull()
                                    && condition.at("/value/value").asBoolean() == truth
                            ? Filter.ALL
                            : Filter.NONE;
                case "BOUND_REF" ->
                    truth && marks.containsKey(condition.path("index").asInt())
                            ? requireNonNull(marks.get(condition.path("index").asInt()))
                            : operand(condition).compare(truth ? "!=" : "=", PlanConstant.FALSE, true);
                default ->
                    type.startsWith("COMPARE_")
                            ? comparison(BoundPlan.functionName(condition), operands.get(0), operands.get(1), truth)
                            : call(condition, operands, truth);
            };
        } catch (NotPushableException reason) {
            onNotPushable.accept(reason.reason);
            return Filter.ALL;
        }
    }

    private static Filter combine(List<Filter> filters, boolean all) {
        return all ? Filter.allOf(filters) : Filter.anyOf(filters);
    }

    private Filter between(JsonNode condition, List<JsonNode> operands, boolean truth, Consumer<String> onNotPushable) {
        List<Filter> ends = new ArrayList<>();
        for (String end : List.of("lower", "upper")) {
            String operator = (end.equals("lower") ? ">" : "<")
                    + (condition.at("/function_data/" + end + "_inclusive").asBoolean() ? "=" : "");
            try {
                ends.add(comparison(operator, operands.get(0), operands.get(ends.size() + 1), truth));
            } catch (NotPushableException reason) {
                onNotPushable.accept(reason.reason);
                ends.add(Filter.ALL);
            }
        }
        return combine(ends, truth);
    }

    private Filter comparison(String operator, JsonNode left, JsonNode right, boolean truth) {
        if (left.has("value") && !right.has("value")) {
            return comparison(COMMUTED_OPERATORS.getOrDefault(operator, operator), right, left, truth);
        }
        if (BoundPlan.functionName(left).equals("normalized_interval")) {
            return comparison(operator, left.at("/children/0"), right, truth);
        }
        // Turn a comparison of an age, such as now() - ts < INTERVAL 1 HOUR, into a comparison of the column.
        JsonNode origin = left.at("/children/0");
        if (BoundPlan.functionName(left).equals("-")
                && origin.at("/value/type/id").asText().matches("TIMESTAMP( WITH.*)?")
                && !constant(origin).isNull()
                && constant(origin).number().isPresent()) {
            BigInteger age =
                    constant(right).intervalMicros().orElseThrow(() -> new NotPushableException(NOT_A_COMPARISON));
            return operand(left.at("/children/1"))
                    .compare(
                            COMMUTED_OPERATORS.getOrDefault(operator, operator),
                            constant(origin).minusMicros(age),
                            truth);
        }
        return operator.equals("=") && truth
                ? equalTo(left, constant(right))
                : operand(left).compare(operator, constant(right), truth);
    }

    /** Translates {@code x IN [1, 2]}, which appears in the plan as a function call. */
    private Filter call(JsonNode call, List<JsonNode> operands, boolean truth) {
        boolean searchesList = Set.of("contains", "list_contains").contains(BoundPlan.functionName(call))
                && operands.get(0).at("/value/type/id").asText().equals("LIST");
        if (!searchesList || !truth) {
            throw new NotPushableException(NOT_A_COMPARISON);
        }
        return in(operands.get(1), constant(operands.get(0)).elements(), true);
    }

    /** Translates IN, including the form with the constant on the left: {@code '10.0.0.1' IN (src, dst)}. */
    private Filter inList(JsonNode needle, List<JsonNode> items, boolean found) {
        return needle.has("value")
                ? combine(
                        items.stream()
                                .map(item -> comparison("=", needle, item, found))
                                .toList(),
                        !found)
                : in(needle, items.stream().map(PredicateTranslator::constant).toList(), found);
    }

    private Filter in(JsonNode needle, List<PlanConstant> items, boolean found) {
        Filter matches =
                Filter.anyOf(items.stream().map(item -> equalTo(needle, item)).toList());
        if (found) {
            return matches;
        }
        // With a NULL in the list, NOT IN is never true.
        return items.stream().anyMatch(PlanConstant::isNull)
                ? Filter.NONE
                : operand(needle).whereNotIn(matches);
    }

    /** Translates an equality, including the row form {@code (a, b) = (1, 2)}, in which NULLs may compare equal. */
    private Filter equalTo(JsonNode expression, PlanConstant constant) {
        if (!BoundPlan.functionName(expression).equals("row")) {
            return operand(expression).compare("=", constant, true);
        }
        List<PlanConstant> parts = constant.elements();
        return Filter.allOf(IntStream.range(0, parts.size())
                .mapToObj(i -> operand(expression.path("children").path(i))
                        .compare("IS NOT DISTINCT FROM", parts.get(i), true))
                .toList());
    }

    private ColumnOperand operand(JsonNode expression) {
        Optional<Field> column = column(expression);
        if (column.isPresent()) {
            return ColumnOperand.of(column.get());
        }
        JsonNode inner = expression.at("/children/0");
        if (BoundPlan.functionName(expression).equals("to_timestamp")) {
            return operand(inner).asUnixSeconds();
        }
        // TRY_CAST is not pushed, because it can turn a stored value into NULL.
        if (expression.path("type").asText().equals("OPERATOR_CAST")
                && !expression.at("/function_data/try_cast").asBoolean()) {
            return operand(inner).castTo(expression.at("/return_type/id").asText());
        }
        throw new NotPushableException(NOT_A_COMPARISON);
    }

    private static PlanConstant constant(JsonNode expression) {
        return PlanConstant.of(expression)
                .orElseThrow(() ->
                        new NotPushableException("A store compares a column with constants, not with another column."));
    }
}
