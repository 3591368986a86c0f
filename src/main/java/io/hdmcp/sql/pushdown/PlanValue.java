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

    /** {@code inputs} are what the references in {@code node} stand for. */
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

        /** Every expression directly inside it, which for a CASE or an aggregate is more than its arguments. */
        List<PlanValue> parts() {
            // A lambda's body, which function_data repeats, refers to its own parameters. The columns that it uses are
            // arguments of the call.
            JsonNode holder = switch (kind()) {
                case "BOUND_FUNCTION" -> node.path("children");
                case "LAMBDA" -> node.path("captures");
                default -> node;
            };
            return within(holder, inputs);
        }
    }

    static PlanValue of(JsonNode expression, List<PlanValue> inputs) {
        return expression.path("type").asText().equals("BOUND_REF")
                ? at(expression.path("index").asInt(), inputs)
                : new Expression(expression, inputs);
    }

    static PlanValue at(int index, List<PlanValue> inputs) {
        if (index >= inputs.size()) {
            throw new NotPushableException("Its columns cannot be traced through the plan.");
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

    /** A value that does not come straight from the dataset's records: one from another table, or from an aggregate. */
    static PlanValue unrelated() {
        return new Union(List.of());
    }

    /** The field, if this is a bare column. */
    default Optional<Field> asField() {
        return this instanceof Column column ? Optional.of(column.field()) : Optional.empty();
    }
}
