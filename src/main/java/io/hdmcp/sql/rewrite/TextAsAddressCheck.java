package io.hdmcp.sql.rewrite;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Refuses to compare a text column with a prefix or a range of addresses where the answer would mislead. As text, no
 * address equals its prefix, and 10.0.0.9 sorts after 10.0.0.10. The column could also contain prefixes or version
 * numbers, so the caller has to say which comparison is meant.
 */
public final class TextAsAddressCheck implements Rewriter.Rule {
    private static final String ADDRESS_INSIDE_PREFIX =
            "INVALID_SQL: A text column is compared with a prefix, and holds an address inside it. Write try_address(column) <<= prefix"
                    + " to match those addresses, or put ::VARCHAR after the prefix to match only that text.";

    private final BoundPlan plan;
    private final SqlParser parser;

    public TextAsAddressCheck(BoundPlan plan, SqlParser parser) {
        this.plan = plan;
        this.parser = parser;
    }

    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        String type = node.path("type").asText();
        if (!type.startsWith("COMPARE_")) {
            return Optional.empty();
        }
        List<JsonNode> operands = Stream.concat(
                        Stream.of("left", "right", "input", "lower", "upper")
                                .filter(node::has)
                                .map(node::get),
                        node.path("children").valueStream())
                .toList();
        List<JsonNode> values = operands.stream()
                .filter(operand -> !SyntaxTree.isClass(operand, "CONSTANT"))
                .toList();
        if (values.isEmpty()
                || values.stream()
                        .anyMatch(value -> SyntaxTree.functionName(value).equals("ip_prefix"))) {
            return Optional.empty();
        }
        List<JsonNode> literals =
                operands.stream().filter(this::isAddressOrPrefixUsedAsText).toList();
        if (!literals.isEmpty() && type.matches(".*(THAN|BETWEEN).*")) {
            throw new Failure(
                    INVALID_SQL,
                    "A text column is compared with a range of addresses, and as text 10.0.0.9 comes after 10.0.0.10. Write"
                            + " try_address(column) to compare addresses, or put ::VARCHAR after each literal to compare text.");
        }
        List<JsonNode> prefixes =
                literals.stream().filter(AddressSyntaxRewrite::isPrefix).toList();
        return prefixes.isEmpty() ? Optional.empty() : Optional.of(withErrorIfAddressInPrefix(node, values, prefixes));
    }

    private boolean isAddressOrPrefixUsedAsText(JsonNode operand) {
        return SyntaxTree.stringConstant(operand)
                .filter(text -> Prefix.parse(text)
                        .filter(prefix -> !prefix.holdsBothFamilies())
                        .isPresent())
                .filter(text -> plan.typesOfLiteralOrDuplicate(SyntaxTree.location(operand), text)
                        .equals(Set.of("VARCHAR")))
                .isPresent();
    }

    private ObjectNode withErrorIfAddressInPrefix(
            ObjectNode comparison, List<JsonNode> values, List<JsonNode> prefixes) {
        ArrayNode tests = Json.array().add(SyntaxTemplate.expression("false", parser));
        values.forEach(value -> prefixes.forEach(
                prefix -> tests.add(SyntaxTemplate.expression("try_address(_0) <<= _1", parser, value, prefix))));
        return SyntaxTemplate.expression(
                "CASE WHEN _0 THEN error(_1) ELSE _2 END",
                parser,
                SyntaxTemplate.expression("0 OR 0", parser).<ObjectNode>set("children", tests),
                SyntaxTemplate.stringLiteral(ADDRESS_INSIDE_PREFIX, parser),
                comparison);
    }
}
