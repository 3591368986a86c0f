package io.hdmcp.sql.time;

import static io.hdmcp.sql.pushdown.PlanOperators.child;
import static io.hdmcp.sql.pushdown.PlanOperators.typeOf;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Json;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.pushdown.PlanOperators;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * An abstract interpreter that computes one fact about every value in a plan, from the scans up to the result.
 * Subclasses use it to follow a column through aliases, aggregates, joins and CTEs without reimplementing SQL's name
 * resolution.
 *
 * @param <V> the type of the fact
 */
abstract class PlanInterpreter<V> {
    private final List<Dataset> datasets;
    private final Map<Long, List<V>> ctes = new HashMap<>();

    /** Thrown when the interpreter cannot follow the columns through an operator of the plan. */
    static final class UntraceableException extends RuntimeException {
        UntraceableException() {
            super(null, null, false, false);
        }
    }

    PlanInterpreter(List<Dataset> datasets) {
        this.datasets = datasets;
    }

    /** Returns the fact for a value that does not come from a dataset. */
    abstract V unrelated();

    abstract V ofColumn(Dataset dataset, Field field);

    /** Returns the fact for a constant, or for a function, operator or aggregate with these arguments. */
    abstract V ofCall(JsonNode call, List<V> arguments);

    /** Returns the fact for a value that can be either of two values, as in a UNION or a CASE. */
    abstract V ofEither(V one, V other);

    /** Called for each value that becomes a column or filters rows. Returns the fact to pass on. */
    V onUse(V value) {
        return value;
    }

    /** Returns the fact for each column of the operator's output. */
    final List<V> interpret(JsonNode operator) {
        String type = typeOf(operator);
        if (type.endsWith("_CTE")) {
            List<V> first = interpret(child(operator, 0));
            ctes.put(operator.path("table_index").asLong(), first);
            List<V> second = interpret(child(operator, 1));
            return type.equals("RECURSIVE_CTE") ? byColumn(List.of(first, second)) : second;
        }
        List<List<V>> inputs =
                operator.path("children").valueStream().map(this::interpret).toList();
        List<V> input = inputs.stream().flatMap(List::stream).toList();
        JsonNode expressions = operator.path("expressions");
        return switch (type) {
            case "GET" -> scan(operator, input);
            case "PROJECTION" -> useAll(expressions, input);
            case "FILTER" -> {
                useAsOneCondition(expressions.valueStream().map(condition -> evaluate(condition, input)));
                yield PlanOperators.keep(input, operator.path("projection_map"));
            }
            case "AGGREGATE_AND_GROUP_BY" ->
                concat(
                        concat(useAll(operator.path("groups"), input), useAll(expressions, input)),
                        unrelated(operator.path("grouping_functions")));
            case "WINDOW", "UNNEST" -> concat(input, useAll(expressions, input));
            case "COMPARISON_JOIN", "ANY_JOIN", "ASOF_JOIN", "CROSS_PRODUCT", "POSITIONAL_JOIN" ->
                join(operator, inputs.get(0), inputs.get(1));
            case "UNION", "EXCEPT", "INTERSECT" -> byColumn(inputs);
            case "ORDER_BY" -> PlanOperators.keep(input, operator.path("projections"));
            case "LIMIT", "SAMPLE", "DISTINCT" -> input;
            case "CTE_REF" ->
                Optional.ofNullable(ctes.get(operator.path("cte_index").asLong()))
                        .orElseThrow(UntraceableException::new);
            case "EXPRESSION_GET" ->
                byColumn(
                        expressions.valueStream().map(row -> useAll(row, input)).toList());
            case "PIVOT" -> {
                int keys = operator.at("/bound_pivot/group_count").asInt();
                yield concat(
                        input.subList(0, keys),
                        Collections.nCopies(
                                operator.at("/bound_pivot/types").size() - keys,
                                anyOf(input.subList(keys, input.size() - 1))));
            }
            case "DUMMY_SCAN" -> List.of(unrelated());
            case "EMPTY_RESULT" -> unrelated(operator.path("return_types"));
            case "CHUNK_GET" -> unrelated(operator.path("chunk_types"));
            default -> throw new UntraceableException();
        };
    }

    private List<V> scan(JsonNode scan, List<V> input) {
        for (Dataset dataset : datasets) {
            if (PlanOperators.isScanOf(scan, dataset)) {
                return PlanOperators.fieldsOf(scan, dataset).stream()
                        .map(column ->
                                column.map(field -> ofColumn(dataset, field)).orElseGet(this::unrelated))
                        .toList();
            }
        }
        // A table function takes its arguments from its input, and may pass some input columns through.
        List<V> arguments = input.subList(
                0, Math.min(input.size(), scan.path("input_table_types").size()));
        return concat(
                Collections.nCopies(scan.path("column_indexes").size(), anyOf(arguments)),
                scan.path("projected_input")
                        .valueStream()
                        .map(index -> at(index.asInt(), input))
                        .toList());
    }

    private List<V> join(JsonNode join, List<V> left, List<V> right) {
        List<V> both = concat(left, right);
        useAsOneCondition(Stream.concat(
                join.path("conditions")
                        .valueStream()
                        .map(condition -> condition.has("right")
                                ? compare(condition, left, right)
                                : evaluate(condition.path("left"), both)),
                Stream.ofNullable(join.get("condition")).map(condition -> evaluate(condition, both))));
        List<V> leftOutput = PlanOperators.keep(left, join.path("left_projection_map"));
        List<V> rightOutput = PlanOperators.keep(right, join.path("right_projection_map"));
        return switch (join.path("join_type").asText()) {
            case "SEMI", "ANTI" -> leftOutput;
            case "RIGHT_SEMI", "RIGHT_ANTI" -> rightOutput;
            case "MARK" -> concat(leftOutput, List.of(unrelated()));
            default -> concat(leftOutput, rightOutput);
        };
    }

    private V compare(JsonNode condition, List<V> left, List<V> right) {
        ObjectNode comparison =
                Json.object().put("type", condition.path("comparison").asText());
        comparison.putArray("children").add(condition.path("left")).add(condition.path("right"));
        return ofCall(
                comparison, List.of(evaluate(condition.path("left"), left), evaluate(condition.path("right"), right)));
    }

    private void useAsOneCondition(Stream<V> conditions) {
        var unused = onUse(ofCall(Json.object().put("type", "CONJUNCTION_AND"), conditions.toList()));
    }

    private List<V> useAll(JsonNode expressions, List<V> input) {
        return expressions
                .valueStream()
                .map(expression -> onUse(evaluate(expression, input)))
                .toList();
    }

    private V evaluate(JsonNode expression, List<V> input) {
        return evaluate(expression, index -> at(index, input));
    }

    private V evaluate(JsonNode expression, IntFunction<V> input) {
        Stream.concat(
                        expression.path("case_checks").valueStream().map(check -> check.get("when_expr")),
                        Stream.of("filter", "filter_expr")
                                .filter(expression::has)
                                .map(expression::get))
                .forEach(condition -> onUse(evaluate(condition, input)));
        return switch (expression.path("type").asText()) {
            case "BOUND_REF" -> input.apply(expression.path("index").asInt());
            // DuckDB leaves the arguments of a table function unresolved.
            case "BOUND_COLUMN_REF" ->
                input.apply(expression.at("/binding/column_index").asInt());
            case "BOUND_UNNEST" -> evaluate(expression.path("child"), input);
            case "CASE_EXPR" ->
                anyOf(Stream.concat(
                                expression.path("case_checks").valueStream().map(check -> check.get("then_expr")),
                                Stream.of(expression.get("else_expr")))
                        .map(branch -> onUse(evaluate(branch, input)))
                        .toList());
            default -> ofCall(expression, arguments(expression, input));
        };
    }

    /**
     * Returns the facts for a call's arguments. A lambda's parameters get the combined fact of the call's other
     * arguments, which are its list and the columns that it captures.
     */
    private List<V> arguments(JsonNode call, IntFunction<V> input) {
        List<V> values = new ArrayList<>();
        call.path("children")
                .valueStream()
                .filter(argument -> !argument.has("lambda_expr"))
                .forEach(argument -> values.add(evaluate(argument, input)));
        for (JsonNode argument : call.path("children")) {
            if (argument.has("lambda_expr")) {
                V parameter = anyOf(values);
                V body = onUse(evaluate(argument.get("lambda_expr"), index -> parameter));
                if (!BoundPlan.functionName(call).contains("filter")) {
                    return List.of(body);
                }
            }
        }
        return values;
    }

    private V at(int index, List<V> columns) {
        if (index >= columns.size()) {
            throw new UntraceableException();
        }
        return columns.get(index);
    }

    final V anyOf(List<V> values) {
        return values.stream().reduce(this::ofEither).orElseGet(this::unrelated);
    }

    private List<V> byColumn(List<List<V>> rows) {
        return IntStream.range(0, rows.get(0).size())
                .mapToObj(column ->
                        anyOf(rows.stream().map(row -> at(column, row)).toList()))
                .toList();
    }

    private List<V> unrelated(JsonNode columns) {
        return Collections.nCopies(columns.size(), unrelated());
    }

    private List<V> concat(List<V> first, List<V> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
