package io.hdmcp.sql.rewrite;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static io.hdmcp.sql.parse.SyntaxTree.functionName;
import static io.hdmcp.sql.parse.SyntaxTree.isClass;
import static io.hdmcp.sql.parse.SyntaxTree.location;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Rewrites the string literals whose meaning depends on the type that the bound plan gives them: a prefix that is
 * compared like an address, an address that is compared with an integer, and a time with a zone.
 *
 * <p>DuckDB binds a repeated expression, as in SELECT and GROUP BY, only once, so the plan lacks the other copy (its
 * "twin"). The twin must be rewritten in the same way, or the two would not match.
 */
public final class TypedLiteralRewrite implements Rewriter.Rule {
    private static final Set<String> NUMBERS = Set.of("BIGINT", "HUGEINT", "UHUGEINT", "BIGNUM", "DECIMAL", "DOUBLE");
    private static final Set<String> VALUE_EXPRESSIONS = Set.of("BETWEEN", "CASE", "CAST", "COMPARISON", "OPERATOR");

    private final BoundPlan plan;
    private final IntegerColumnCheck integerColumns;
    private final SqlParser parser;

    public TypedLiteralRewrite(BoundPlan plan, List<Dataset> datasets, SqlParser parser) {
        this.plan = plan;
        this.integerColumns = new IntegerColumnCheck(datasets);
        this.parser = parser;
    }

    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        Optional<String> literal = SyntaxTree.stringConstant(node);
        if (literal.isPresent()) {
            return TimeZoneCasts.hasNonUtcSuffix(literal.get())
                    ? zonedTime(node, literal.get(), enclosing)
                    : addressAsNumber(node, literal.get(), enclosing);
        }
        if (Set.of("<<=", ">>=").contains(functionName(node))) {
            SyntaxTree.arguments(node)
                    .forEach(side -> SyntaxTree.stringConstant(side)
                            .ifPresent(prefix -> integerColumns.checkPrefix(prefix, node)));
        }
        return switch (node.path("type").asText()) {
            case "COMPARE_EQUAL" -> equalsPrefix(node);
            case "COMPARE_NOTEQUAL" -> equalsPrefix(node).map(this::not);
            case "COMPARE_IN" -> inPrefixes(node);
            case "COMPARE_NOT_IN" -> inPrefixes(node).map(this::not);
            default -> Optional.empty();
        };
    }

    private Optional<ObjectNode> equalsPrefix(ObjectNode comparison) {
        JsonNode left = comparison.get("left");
        JsonNode right = comparison.get("right");
        if (isPrefixUsedAsAddress(right, comparison)) {
            return Optional.of(containedIn(left, right));
        }
        return isPrefixUsedAsAddress(left, comparison) ? Optional.of(containedIn(right, left)) : Optional.empty();
    }

    private Optional<ObjectNode> inPrefixes(ObjectNode in) {
        JsonNode needle = in.at("/children/0");
        boolean needleIsPrefix = isPrefixUsedAsAddress(needle, in);
        ArrayNode hosts = Json.array().add(needle);
        ArrayNode alternatives = Json.array();
        in.get("children").valueStream().skip(1).forEach(item -> {
            if (needleIsPrefix) {
                alternatives.add(containedIn(item, needle));
            } else if (isPrefixUsedAsAddress(item, in)) {
                alternatives.add(containedIn(needle, item));
            } else {
                hosts.add(item);
            }
        });
        if (alternatives.isEmpty()) {
            return Optional.empty();
        }
        if (hosts.size() > 1) {
            alternatives.add(SyntaxTemplate.expression("0 IN (0)", parser).<ObjectNode>set("children", hosts));
        }
        return Optional.of(SyntaxTemplate.expression("0 OR 0", parser).set("children", alternatives));
    }

    /** Whether the operand is a prefix literal that the plan uses as an address or a number. */
    private boolean isPrefixUsedAsAddress(JsonNode operand, JsonNode enclosing) {
        if (!AddressSyntaxRewrite.isPrefix(operand)) {
            return false;
        }
        Set<String> types = typesOf(operand, SyntaxTree.stringConstant(operand).orElseThrow(), enclosing);
        return !types.isEmpty()
                && types.stream().allMatch(type -> type.equals(SqlType.ADDRESS_STORAGE_TYPE) || NUMBERS.contains(type));
    }

    private ObjectNode containedIn(JsonNode address, JsonNode prefix) {
        integerColumns.checkPrefix(SyntaxTree.stringConstant(prefix).orElseThrow(), address);
        return SyntaxTemplate.expression("_0 <<= _1", parser, address, prefix);
    }

    private ObjectNode not(ObjectNode condition) {
        return SyntaxTemplate.expression("NOT _0", parser, condition);
    }

    private Optional<ObjectNode> addressAsNumber(ObjectNode literal, String text, JsonNode enclosing) {
        Set<String> types = typesOf(literal, text, enclosing);
        if (types.isEmpty() || !NUMBERS.containsAll(types)) {
            return Optional.empty();
        }
        return Address.parse(text)
                .map(address ->
                        SyntaxTemplate.stringLiteral(integerColumns.numberOf(address, text, enclosing), parser));
    }

    private Optional<ObjectNode> zonedTime(ObjectNode literal, String text, JsonNode enclosing) {
        // TimeZoneCasts already handles explicit casts.
        if (isClass(enclosing, "CAST")) {
            return Optional.empty();
        }
        Set<String> types = typesOf(literal, text, enclosing);
        if (types.isEmpty() && enclosing.isMissingNode()) {
            return Optional.empty();
        }
        if (types.isEmpty()) {
            // The binder consumed the literal, so the plan does not show which type it was read as.
            throw new Failure(
                    INVALID_SQL,
                    "The zone in " + Failure.quote(text) + " could be dropped here. " + TimeZoneCasts.ADVICE);
        }
        boolean isTime = types.stream().allMatch(TimeZoneCasts::isZoneless) && TimeZoneCasts.fitsTimestamptz(text);
        return isTime
                ? Optional.of(SyntaxTemplate.expression("_0::TIMESTAMPTZ::TIMESTAMP", parser, literal))
                : Optional.empty();
    }

    private Set<String> typesOf(JsonNode literal, String text, JsonNode enclosing) {
        // The binder may consume a function's literal argument, so an argument that the plan lacks need not be a twin.
        return VALUE_EXPRESSIONS.contains(enclosing.path("class").asText())
                ? plan.typesOfLiteralOrDuplicate(location(literal), text)
                : plan.typesOfLiteral(location(literal), text);
    }
}
