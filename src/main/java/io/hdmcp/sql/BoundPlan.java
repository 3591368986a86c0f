package io.hdmcp.sql;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.schema.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A statement after DuckDB has worked out every type. Each conversion, written or implied, is a cast in it, so it
 * tells where a literal meets an address without our following columns through the query.
 */
final class BoundPlan {
    private final List<Expression> expressions = new ArrayList<>();
    /** By text, then by location. */
    private final Map<String, Map<Integer, Set<String>>> literalTypes = new HashMap<>();

    /** One bound expression, and the one that it is an argument of. */
    record Expression(JsonNode node, @Nullable Expression parent, boolean inJoinCondition) {
        boolean isCast() {
            return node.path("type").asText().equals("OPERATOR_CAST");
        }

        /** The function's name; empty for anything else. */
        String function() {
            return functionName(node);
        }

        List<Expression> arguments() {
            return node.path("children")
                    .valueStream()
                    .map(child -> new Expression(child, this, inJoinCondition))
                    .toList();
        }

        /** What a cast converts. */
        Expression operand() {
            return new Expression(node.path("children").path(0), this, inJoinCondition);
        }

        /** Without its parts: LIST, for a list of anything. */
        String type() {
            return fullType().path("id").asText();
        }

        /** Whether this type, or the one that it is an alias of, is anywhere in the value's. */
        boolean containsType(String type) {
            return fullType().findValuesAsText("id").contains(type)
                    || fullType().findValuesAsText("alias").contains(type);
        }

        boolean containsAddress() {
            return containsType(SqlType.ADDRESS_STORAGE_TYPE);
        }

        /** One for an address or a list of them, and one for each in a struct. */
        long addressTypeCount() {
            return fullType().findValuesAsText("id").stream()
                    .filter(SqlType.ADDRESS_STORAGE_TYPE::equals)
                    .count();
        }

        long integerTypeCount() {
            return fullType().findValuesAsText("id").stream()
                    .filter(id -> id.matches(".*INT(EGER)?"))
                    .count();
        }

        boolean isTryCast() {
            return node.at("/function_data/try_cast").asBoolean();
        }

        /** In a few places the binder takes DuckDB's own cast, which knows UUIDs and not addresses. */
        boolean isBuiltInAddressCast() {
            return node.at("/function_data/is_default_cast").asBoolean()
                    && containsAddress() != operand().containsAddress()
                    && !operand().isNull();
        }

        Optional<String> stringConstant() {
            JsonNode value = node.path("value").path("value");
            return isConstant() && type().equals("VARCHAR") && value.isTextual()
                    ? Optional.of(value.asText())
                    : Optional.empty();
        }

        boolean isNull() {
            return type().equals("NULL")
                    || (isConstant() && node.path("value").path("is_null").asBoolean());
        }

        int location() {
            return SyntaxTree.location(node);
        }

        boolean isConstant() {
            return node.path("expression_class").asText().equals("BOUND_CONSTANT");
        }

        private JsonNode fullType() {
            return isConstant() ? node.path("value").path("type") : node.path("return_type");
        }
    }

    BoundPlan(JsonNode plans) {
        collect(plans, null, false);
        expressions.forEach(this::index);
    }

    private void collect(JsonNode node, @Nullable Expression parent, boolean inJoinCondition) {
        Expression innermost = node.has("expression_class") ? new Expression(node, parent, inJoinCondition) : parent;
        if (innermost != null && node.has("expression_class")) {
            expressions.add(innermost);
        }
        node.forEach(child -> collect(child, innermost, inJoinCondition || node.has("comparison")));
    }

    private void index(Expression expression) {
        Expression parent = expression.parent();
        expression
                .stringConstant()
                .ifPresent(text -> literalTypes
                        .computeIfAbsent(text, first -> new HashMap<>())
                        .computeIfAbsent(expression.location(), first -> new HashSet<>())
                        .add(parent != null && parent.isCast() ? parent.type() : "VARCHAR"));
    }

    List<Expression> expressions() {
        return expressions;
    }

    /** The types that a string literal is used as. An alias or {@code COLUMNS} can give one literal several uses. */
    Set<String> typesOfLiteral(int location, String text) {
        return literalTypes.getOrDefault(text, Map.of()).getOrDefault(location, Set.of());
    }

    /** The types that this text is used as, wherever it stands. */
    Set<String> typesOfText(String text) {
        return literalTypes.getOrDefault(text, Map.of()).values().stream()
                .flatMap(Set::stream)
                .collect(Collectors.toSet());
    }

    long builtInAddressCastCount() {
        return expressions.stream().filter(Expression::isBuiltInAddressCast).count();
    }

    /** Counts the casts to an integer of text that is not a literal, and of lists of text. */
    long textToIntegerCastCount() {
        return expressions.stream()
                .filter(cast -> cast.isCast()
                        && (cast.containsType("BIGINT")
                                || cast.containsType("HUGEINT")
                                || cast.containsType("UHUGEINT")))
                .map(Expression::operand)
                .filter(operand -> operand.containsType("VARCHAR") && !operand.isConstant())
                .count();
    }

    /** The name of the function or operator that an expression of a plan calls; empty for anything else. */
    static String functionName(JsonNode expression) {
        JsonNode path = expression.path("qname").path("path");
        return path.path(path.size() - 1).asText();
    }
}
