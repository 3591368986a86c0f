package io.hdmcp.sql.pushdown;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Field;
import io.hdmcp.sql.parse.BoundPlan;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A value in a plan, traced back to the columns of one dataset. */
sealed interface PlanValue {

    record Column(Field field) implements PlanValue {}

    /** A column of a UNION ALL. Each row has the value of one branch. */
    record Union(List<PlanValue> branches) implements PlanValue {}

    /**
     * Any other expression. {@code inputs} are the values that the column references in {@code node} refer to, by
     * index.
     */
    record Expression(JsonNode node, List<PlanValue> inputs) implements PlanValue {
        /** The name of the function or operator, or else DuckDB's name for the kind of expression. */
        String name() {
            String function = BoundPlan.functionName(node);
            return function.isEmpty() || kind().equals("OPERATOR_CAST") ? kind() : function;
        }

        String kind() {
            return node.path("type").asText();
        }

        String resultType() {
            return node.at("/return_type/id").asText();
        }

        boolean isPlainCast() {
            return kind().equals("OPERATOR_CAST")
                    && !node.at("/function_data/try_cast").asBoolean();
        }

        int argumentCount() {
            return node.path("children").size();
        }

        PlanValue argument(int index) {
            return of(node.path("children").path(index), inputs);
        }

        List<PlanValue> arguments() {
            return IntStream.range(0, argumentCount()).mapToObj(this::argument).toList();
        }

        JsonNode argumentType(int index) {
            JsonNode argument = node.path("children").path(index);
            return argument.has("value") ? argument.at("/value/type") : argument.path("return_type");
        }

        Optional<PlanConstant> constantArgument(int index) {
            return PlanConstant.of(node.path("children").path(index)).filter(constant -> !constant.isNull());
        }

        /** Returns all direct subexpressions. For a CASE or an aggregate, these include more than the arguments. */
        List<PlanValue> parts() {
            // Skip a lambda's body, which function_data repeats, because its references are to the lambda's own
            // parameters. The columns that the body uses appear as arguments of the call.
            JsonNode container = switch (kind()) {
                case "BOUND_FUNCTION" -> node.path("children");
                case "LAMBDA" -> node.path("captures");
                default -> node;
            };
            return within(container, inputs);
        }
    }

    static PlanValue of(JsonNode expression, List<PlanValue> inputs) {
        return expression.path("type").asText().equals("BOUND_REF")
                ? at(expression.path("index").asInt(), inputs)
                : new Expression(expression, inputs);
    }

    static PlanValue at(int index, List<PlanValue> inputs) {
        if (index >= inputs.size()) {
            throw new NotPushableException("The query's columns cannot be traced through the plan.");
        }
        return inputs.get(index);
    }

    /** The outermost expressions below {@code node}. */
    static List<PlanValue> within(JsonNode node, List<PlanValue> inputs) {
        return node.valueStream()
                .flatMap(part ->
                        part.has("expression_class") ? Stream.of(of(part, inputs)) : within(part, inputs).stream())
                .toList();
    }

    /**
     * Returns a value that does not come directly from the dataset's records, such as another table's column or the
     * result of an aggregate.
     */
    static PlanValue unrelated() {
        return new Union(List.of());
    }

    /** The field, if this is a bare column. */
    default Optional<Field> asField() {
        return this instanceof Column column ? Optional.of(column.field()) : Optional.empty();
    }
}
