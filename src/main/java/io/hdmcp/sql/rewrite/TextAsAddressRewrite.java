package io.hdmcp.sql.rewrite;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.address.Prefix;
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
 * Compares a text column as addresses where it meets a prefix or a range of addresses. As text, no address would equal a prefix,
 * and 10.0.0.9 would come after 10.0.0.10. A text that is no address lies in no range, and equals only the same text.
 */
public final class TextAsAddressRewrite implements Rewriter.Rule {
    private final BoundPlan plan;
    private final SqlParser parser;

    public TextAsAddressRewrite(BoundPlan plan, SqlParser parser) {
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
        if (type.matches(".*(THAN|BETWEEN).*")) {
            return literals.isEmpty() ? Optional.empty() : Optional.of(asRange(node, values));
        }
        List<JsonNode> prefixes =
                literals.stream().filter(AddressSyntaxRewrite::isPrefix).toList();
        return prefixes.isEmpty() ? Optional.empty() : Optional.of(orContained(node, values, prefixes));
    }

    private boolean isAddressOrPrefixUsedAsText(JsonNode operand) {
        return SyntaxTree.stringConstant(operand)
                .filter(text -> Prefix.parse(text)
                        .filter(prefix -> !prefix.holdsBothFamilies())
                        .isPresent())
                .filter(text -> plan.typesOfLiteralOrTwin(SyntaxTree.location(operand), text)
                        .equals(Set.of("VARCHAR")))
                .isPresent();
    }

    private ObjectNode asRange(ObjectNode comparison, List<JsonNode> values) {
        for (JsonNode value : values) {
            ObjectNode address = SyntaxTemplate.expression("try_address(_0)", parser, value);
            ((ObjectNode) value).removeAll().setAll(address);
        }
        return comparison;
    }

    private ObjectNode orContained(ObjectNode comparison, List<JsonNode> values, List<JsonNode> prefixes) {
        ArrayNode tests = Json.array().add(SyntaxTemplate.expression("false", parser));
        values.forEach(value -> prefixes.forEach(
                prefix -> tests.add(SyntaxTemplate.expression("try_address(_0) <<= _1", parser, value, prefix))));
        boolean isNegated = comparison.path("type").asText().matches("COMPARE_(NOTEQUAL|NOT_IN|DISTINCT_FROM)");
        return SyntaxTemplate.expression(
                isNegated ? "_0 AND NOT coalesce(_1, false)" : "_0 OR coalesce(_1, false)",
                parser,
                comparison,
                SyntaxTemplate.expression("0 OR 0", parser).<ObjectNode>set("children", tests));
    }
}
