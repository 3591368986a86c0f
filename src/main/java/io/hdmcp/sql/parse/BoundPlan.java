package io.hdmcp.sql.parse;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement's plan after DuckDB has resolved every type. Each conversion, explicit or implicit, appears in the plan
 * as a cast. The plan therefore shows where a literal is used as an address, and hd-mcp need not follow columns through
 * the query itself.
 */
public final class BoundPlan {
    private final JsonNode root;
    private final List<Expression> expressions = new ArrayList<>();
    /** The types that each string literal is used as, keyed by the literal's text and then by its location. */
    private final Map<String, Map<Integer, Set<String>>> literalTypes = new HashMap<>();

    /** A bound expression. {@code parent} is the expression that it is an argument of, if any. */
    public record Expression(JsonNode node, @Nullable Expression parent, boolean inJoinCondition) {
        public boolean isCast() {
            return node.path("type").asText().equals("OPERATOR_CAST");
        }

        /** Returns the name of the called function, or an empty string if this expression is not a call. */
        public String function() {
            return functionName(node);
        }

        public List<Expression> arguments() {
            return node.path("children")
                    .valueStream()
                    .map(child -> new Expression(child, this, inJoinCondition))
                    .toList();
        }

        /** Returns the first argument, which for a cast is the value being converted. */
        public Expression operand() {
            return new Expression(node.path("children").path(0), this, inJoinCondition);
        }

        /** Returns the name of the type without its parameters, such as LIST for any list. */
        public String type() {
            return fullType().path("id").asText();
        }

        /** Whether {@code type} occurs at any depth of this expression's type, as a type id or as an alias. */
        public boolean containsType(String type) {
            return fullType().findValuesAsText("id").contains(type)
                    || fullType().findValuesAsText("alias").contains(type);
        }

        public Stream<String> typeIds() {
            return fullType().findValuesAsText("id").stream();
        }

        public boolean containsAddress() {
            return containsType(SqlType.ADDRESS_STORAGE_TYPE);
        }

        /**
         * Counts the address types within this type: one for an address or a list of addresses, and one for each
         * address field of a struct.
         */
        public long addressTypeCount() {
            return typeIds().filter(SqlType.ADDRESS_STORAGE_TYPE::equals).count();
        }

        public long integerTypeCount() {
            return typeIds().filter(id -> id.matches(".*INT(EGER)?")).count();
        }

        public boolean isTryCast() {
            return node.at("/function_data/try_cast").asBoolean();
        }

        /**
         * Whether this is DuckDB's built-in cast to or from an address. The binder uses that cast instead of hd-mcp's
         * in a few places, and it treats the address as a UUID.
         */
        public boolean isBuiltInAddressCast() {
            return node.at("/function_data/is_default_cast").asBoolean()
                    && containsAddress() != operand().containsAddress()
                    && !operand().isNull();
        }

        public Optional<String> stringConstant() {
            JsonNode value = node.path("value").path("value");
            return isConstant() && type().equals("VARCHAR") && value.isTextual()
                    ? Optional.of(value.asText())
                    : Optional.empty();
        }

        public boolean isNull() {
            return type().equals("NULL")
                    || (isConstant() && node.path("value").path("is_null").asBoolean());
        }

        public int location() {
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
        root = plans.path(0);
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

    /** Returns the operator that produces the result. */
    public JsonNode root() {
        return root;
    }

    public List<Expression> expressions() {
        return expressions;
    }

    /** The types that a string literal is used as. An alias or {@code COLUMNS} can give one literal several uses. */
    public Set<String> typesOfLiteral(int location, String text) {
        return literalTypes.getOrDefault(text, Map.of()).getOrDefault(location, Set.of());
    }

    /**
     * Like {@link #typesOfLiteral}, but if the plan lacks the literal, returns the types of all literals with the same
     * text. DuckDB binds a repeated expression only once, so the plan lacks the other copies.
     */
    public Set<String> typesOfLiteralOrDuplicate(int location, String text) {
        Set<String> own = typesOfLiteral(location, text);
        return !own.isEmpty()
                ? own
                : literalTypes.getOrDefault(text, Map.of()).values().stream()
                        .flatMap(Set::stream)
                        .collect(Collectors.toSet());
    }

    public long builtInAddressCastCount() {
        return expressions.stream().filter(Expression::isBuiltInAddressCast).count();
    }

    /** Counts the casts to an integer of text that is not a literal, and of lists of text. */
    public long textToIntegerCastCount() {
        return expressions.stream()
                .filter(cast -> cast.isCast()
                        && (cast.containsType("BIGINT")
                                || cast.containsType("HUGEINT")
                                || cast.containsType("UHUGEINT")))
                .map(Expression::operand)
                .filter(operand -> operand.containsType("VARCHAR") && !operand.isConstant())
                .count();
    }

    /**
     * Returns the name of the function or operator that a plan expression calls, or an empty string if it is not a
     * call.
     */
    public static String functionName(JsonNode expression) {
        JsonNode path = expression.path("qname").path("path");
        return path.path(path.size() - 1).asText();
    }
}
