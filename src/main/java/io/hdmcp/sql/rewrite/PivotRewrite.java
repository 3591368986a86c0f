package io.hdmcp.sql.rewrite;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.List;
import java.util.Optional;

/**
 * Matches a PIVOT's address and time values with {@code =}, unless the column is cast to text. DuckDB matches the
 * values as text, so an address or time in another notation would get an empty column.
 */
public final class PivotRewrite implements Rewriter.Rule {
    private static final String OVERLAP_CHECK = "CASE WHEN list_sum(_0::INTEGER[]) > 1"
            + " THEN error('A row matches two of the PIVOT''s values. List each value once, or use count(*) FILTER (...)') ELSE _1 END";

    private final SqlParser parser;

    public PivotRewrite(SqlParser parser) {
        this.parser = parser;
    }

    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        List<JsonNode> affected = node.path("pivots")
                .valueStream()
                .filter(pivot -> !pivot.path("pivot_expressions").isEmpty()
                        && !SyntaxTree.typeName(pivot.at("/pivot_expressions/0/type_expr"))
                                .equals("varchar")
                        && pivot.path("entries").findValues("literal").stream()
                                .anyMatch(PivotRewrite::looksLikeAddressOrTime))
                .toList();
        affected.forEach(this::matchByValue);
        return affected.isEmpty() ? Optional.empty() : Optional.of(node);
    }

    private static boolean looksLikeAddressOrTime(JsonNode literal) {
        return literal.path("text").asText().matches("(?s).*(:|\\d[-./]\\d|\\d{8}).*");
    }

    private void matchByValue(JsonNode pivot) {
        ArrayNode expressions = (ArrayNode) pivot.get("pivot_expressions");
        ObjectNode label = SyntaxTemplate.expression("CASE WHEN true THEN '' ELSE 'none of these' END", parser);
        ObjectNode hits = SyntaxTemplate.expression("list_value()", parser);
        ArrayNode checks = label.putArray("case_checks");
        for (JsonNode entry : pivot.path("entries")) {
            JsonNode value = entry.path("star_expr");
            if (expressions.size() > 1
                    || !value.at("/literal/text").isTextual()
                    || value.at("/literal/kind").asText().contains("NULL")) {
                throw new Failure(
                        INVALID_SQL,
                        "A PIVOT on addresses or times takes one column and a list of plain literals. Otherwise write count(*) FILTER (addr = '10.0.0.1') for each.");
            }
            ObjectNode hit = SyntaxTemplate.expression("_0 = _1", parser, expressions.get(0), value);
            checks.addObject()
                    .<ObjectNode>set("when_expr", hit)
                    .set(
                            "then_expr",
                            SyntaxTemplate.stringLiteral(
                                    value.at("/literal/text").asText(), parser));
            hits.withArray("arguments").addAll((ArrayNode)
                    SyntaxTemplate.expression("list_value(_0)", parser, hit).get("arguments"));
        }
        expressions.set(0, SyntaxTemplate.expression(OVERLAP_CHECK, parser, hits, label));
    }
}
