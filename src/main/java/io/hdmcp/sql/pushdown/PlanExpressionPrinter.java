package io.hdmcp.sql.pushdown;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.parse.SqlErrors;
import java.util.List;
import java.util.Map;

/** Prints a plan expression in a form close to SQL, so that the author of the query can recognise it. */
final class PlanExpressionPrinter {
    private static final int MAX_CHARACTERS = 300;
    private static final Map<String, String> OPERATORS =
            Map.of("~~", "LIKE", "!~~", "NOT LIKE", "~~*", "ILIKE", "!~~*", "NOT ILIKE", "!=", "<>");

    private PlanExpressionPrinter() {}

    static String of(JsonNode expression) {
        String text = withoutParentheses(expression);
        return text.length() > MAX_CHARACTERS
                ? text.substring(0, text.offsetByCodePoints(MAX_CHARACTERS, -1)) + "...[cut]"
                : text;
    }

    static String ofJoin(JsonNode condition) {
        return condition.has("right")
                ? of(condition.path("left")) + " against " + of(condition.path("right"))
                : of(condition.path("left"));
    }

    private static String withoutParentheses(JsonNode expression) {
        List<String> operands = expression
                .path("children")
                .valueStream()
                .map(PlanExpressionPrinter::operand)
                .toList();
        String type = expression.path("type").asText();
        String words = type.substring(type.indexOf('_') + 1).replace('_', ' ');
        String function = BoundPlan.functionName(expression);
        return switch (type) {
            case "BOUND_REF" ->
                expression.path("alias").asText("").isEmpty()
                        ? "(a column)"
                        : expression.path("alias").asText();
            case "VALUE_CONSTANT" ->
                new PlanConstant(expression.at("/value/type"), expression.path("value")).toString();
            case "OPERATOR_CAST" ->
                operands.get(0) + "::"
                        + SqlErrors.withAddressTypeName(
                                expression.at("/return_type/id").asText());
            case "CONJUNCTION_AND", "CONJUNCTION_OR" -> String.join(" " + words + " ", operands);
            case "OPERATOR_NOT" -> "NOT " + operands.get(0);
            case "OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL" -> operands.get(0) + " " + words;
            case "COMPARE_IN", "COMPARE_NOT_IN" ->
                operands.get(0) + " " + words + " (" + String.join(", ", operands.subList(1, operands.size())) + ")";
            case "COMPARE_BETWEEN" -> operands.get(0) + " BETWEEN " + operands.get(1) + " AND " + operands.get(2);
            case "CASE_EXPR" -> "CASE ... END";
            default ->
                isInfix(expression)
                        ? String.join(" " + OPERATORS.getOrDefault(function, function) + " ", operands)
                        : (function.isEmpty() ? words : function.replace("hd_network", "ip_prefix")) + "("
                                + String.join(", ", operands) + ")";
        };
    }

    private static String operand(JsonNode expression) {
        boolean needsBrackets =
                isInfix(expression) || expression.path("type").asText().startsWith("CONJUNCTION");
        return needsBrackets ? "(" + withoutParentheses(expression) + ")" : withoutParentheses(expression);
    }

    private static boolean isInfix(JsonNode expression) {
        return expression.path("children").size() == 2
                && BoundPlan.functionName(expression).matches("\\W+|IS .*");
    }
}
