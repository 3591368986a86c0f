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

    private final Map<Integer, Set<String>> textCastSources = new HashMap<>();

    /** One bound expression, and the one that it is an argument of. */
    record Expression(JsonNode node, @Nullable Expression parent) {
        boolean isCast() {
            return node.path("type").asText().equals("OPERATOR_CAST");
        }

        /** The function's name; empty for anything else. */
        String function() {
            JsonNode path = node.path("qname").path("path");
            return path.path(path.size() - 1).asText();
        }

        List<Expression> arguments() {
            return node.path("children")
                    .valueStream()
                    .map(child -> new Expression(child, this))
                    .toList();
        }

        /** What a cast converts. */
        Expression operand() {
            return new Expression(node.path("children").path(0), this);
        }

        /** Without its parts: LIST, for a list of anything. */
        String type() {
            return fullType().path("id").asText();
        }

        /** How many addresses a value of this type has places for: one for an address or a list of them. */
        long addressPlaces() {
            return fullType().findValuesAsText("id").stream()
                    .filter(SqlType.ADDRESS_CARRIER::equals)
                    .count();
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

        private boolean isConstant() {
            return node.path("expression_class").asText().equals("BOUND_CONSTANT");
        }

        private JsonNode fullType() {
            return isConstant() ? node.path("value").path("type") : node.path("return_type");
        }
    }

    private BoundPlan(JsonNode plans) {
        collect(plans, null);
        expressions.forEach(this::index);
    }

    static BoundPlan of(String sql, SqlParser parser) {
        JsonNode document = SyntaxTree.read(parser.bind(sql));
        if (document.path("error").asBoolean()) {
            throw SqlErrors.of(document, sql);
        }
        return new BoundPlan(document.path("plans"));
    }

    private void collect(JsonNode node, @Nullable Expression parent) {
        Expression innermost = node.has("expression_class") ? new Expression(node, parent) : parent;
        if (innermost != null && node.has("expression_class")) {
            expressions.add(innermost);
        }
        node.forEach(child -> collect(child, innermost));
    }

    private void index(Expression expression) {
        Expression parent = expression.parent();
        expression
                .stringConstant()
                .ifPresent(text -> literalTypes
                        .computeIfAbsent(text, first -> new HashMap<>())
                        .computeIfAbsent(expression.location(), first -> new HashSet<>())
                        .add(parent != null && parent.isCast() ? parent.type() : "VARCHAR"));
        if (expression.isCast() && expression.type().equals("VARCHAR")) {
            textCastSources
                    .computeIfAbsent(expression.location(), location -> new HashSet<>())
                    .add(expression.operand().type());
        }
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

    boolean hasTextCastAt(int location) {
        return textCastSources.containsKey(location);
    }

    /** Whether the cast at {@code location} turns addresses, and nothing else, into text. */
    boolean printsAddressAt(int location) {
        return Set.of(SqlType.ADDRESS_CARRIER).equals(textCastSources.get(location));
    }
}
