package io.hdmcp.sql.parse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Builds syntax trees from hd-mcp's own SQL templates. Each template is parsed once and cached forever, so a template
 * must never contain text from a caller.
 */
public final class SyntaxTemplate {
    private static final Map<String, SyntaxTree> PARSED = new ConcurrentHashMap<>();

    private SyntaxTemplate() {}

    public static SyntaxTree statement(String sql, SqlParser parser) {
        SyntaxTree known = PARSED.get(sql);
        if (known == null) {
            known = SyntaxTree.parse(sql, parser, offset -> "");
            SyntaxTree.forEachObject(known.root(), node -> ((ObjectNode) node).remove("query_location"));
            PARSED.put(sql, known);
        }
        return known.copy();
    }

    /** Builds the expression {@code sql}, with the operands in place of its columns _0, _1 and so on. */
    public static ObjectNode expression(String sql, SqlParser parser, JsonNode... operands) {
        return withOperands(
                (ObjectNode) statement("SELECT " + sql, parser).root().at("/select_list/0"), operands);
    }

    /** Builds the query {@code sql} as a subquery that can replace {@code reference} in a FROM clause. */
    public static ObjectNode subquery(String sql, ObjectNode reference, SqlParser parser, JsonNode... operands) {
        ObjectNode subquery =
                (ObjectNode) statement("FROM (" + sql + ")", parser).root().get("from_table");
        return withOperands(subquery, operands).setAll(reference.deepCopy().retain("sample", "column_name_alias"));
    }

    private static ObjectNode withOperands(ObjectNode template, JsonNode... operands) {
        for (JsonNode column : template.findParents("column_names")) {
            String name = SyntaxTree.columnName(column);
            if (name.startsWith("_")) {
                ObjectNode operand = operands[Integer.parseInt(name.substring(1))].deepCopy();
                ((ObjectNode) column).removeAll().setAll(operand.put("alias", ""));
            }
        }
        return template;
    }

    /** Builds the query {@code sql}, with the query {@code source} in place of its subquery {@code (FROM t)}. */
    public static ObjectNode query(String sql, SqlParser parser, JsonNode source) {
        ObjectNode query = statement(sql, parser).root();
        query.withObject("/from_table/subquery").set("node", source.deepCopy());
        return query;
    }

    public static ObjectNode stringLiteral(String text, SqlParser parser) {
        ObjectNode literal = expression("''", parser);
        literal.withObjectProperty("literal").put("text", text);
        return literal;
    }
}
