package io.hdmcp.sql.rewrite;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.Optional;

/**
 * Replaces WITH ORDINALITY with an explicit row_number() on a table function with constant arguments. DuckDB implements
 * the clause with the same window function, but then fails to serialize the plan, which hd-mcp needs.
 */
public final class OrdinalityRewrite implements Rewriter.Rule {
    private final SqlParser parser;

    public OrdinalityRewrite(SqlParser parser) {
        this.parser = parser;
    }

    static boolean isNumbered(JsonNode tableFunction) {
        return tableFunction.path("with_ordinality").asText().equals("WITH_ORDINALITY");
    }

    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        if (!isNumbered(node) || node.findParent("column_names") != null) {
            return Optional.empty();
        }
        if (node.path("alias").asText().isEmpty()) {
            node.put("alias", SyntaxTree.functionName(node.get("function")));
        }
        ObjectNode numbered =
                SyntaxTemplate.subquery("SELECT *, row_number() OVER () AS ordinality FROM range(0)", node, parser);
        numbered.withObject("/subquery/node/from_table").set("function", node.get("function"));
        return Optional.of(numbered);
    }
}
