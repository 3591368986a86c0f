package io.hdmcp.sql.rewrite;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlNames;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Replaces information_schema and similar views with rows that describe the caller's own datasets. DuckDB's catalog is
 * never read, because it would expose the paths of segments and omit the datasets that have not been fetched.
 */
public final class CatalogRewrite implements Rewriter.Rule {
    private static final String STRUCTURE = """
            [{"table_name": "VARCHAR", "comment": "VARCHAR",
              "columns": [{"column_name": "VARCHAR", "data_type": "VARCHAR", "note": "VARCHAR"}]}]""";
    private static final String TABLES = " FROM (SELECT unnest(from_json(_0, '" + STRUCTURE + "'), max_depth := 2))";
    private static final String COLUMNS = " FROM (SELECT table_name, generate_subscripts(columns, 1) AS place,"
            + " unnest(columns, recursive := true)" + TABLES + ")";
    private static final String STANDARD_NAME =
            "SELECT 'memory' AS table_catalog, 'main' AS table_schema, table_name, ";
    private static final String DUCKDB_NAME =
            "SELECT 'memory' AS database_name, 'main' AS schema_name, table_name, false AS internal, ";

    /**
     * The SQL of each view, keyed by {@link #nameOf}. Each has only those columns of DuckDB's view that apply to a
     * dataset.
     */
    private static final Map<String, String> VIEWS = Map.of(
            "information_schema.schemata",
            "SELECT 'memory' AS catalog_name, 'main' AS schema_name",
            "information_schema.tables",
            STANDARD_NAME + "'BASE TABLE' AS table_type, comment AS table_comment" + TABLES,
            "information_schema.columns",
            STANDARD_NAME
                    + "column_name, place AS ordinal_position, NULL::VARCHAR AS column_default, 'YES' AS is_nullable,"
                    + " data_type, NULL::INTEGER AS character_maximum_length, note AS column_comment" + COLUMNS,
            "duckdb_tables()",
            DUCKDB_NAME + "comment, len(columns) AS column_count" + TABLES,
            "duckdb_columns()",
            DUCKDB_NAME + "column_name, place AS column_index, note AS comment, true AS is_nullable, data_type"
                    + COLUMNS,
            "show \"tables\"",
            "SELECT table_name AS name" + TABLES + " ORDER BY name");

    private final ArrayNode tables = Json.array();
    private final SqlParser parser;

    public CatalogRewrite(List<Dataset> datasets, SqlParser parser) {
        this.parser = parser;
        for (Dataset dataset : datasets) {
            ArrayNode columns = tables.addObject()
                    .put("table_name", dataset.name())
                    .put("comment", dataset.description())
                    .putArray("columns");
            dataset.fields()
                    .forEach(field -> columns.addObject()
                            .put("column_name", field.name())
                            .put("data_type", field.typeName())
                            .put("note", field.description()));
        }
    }

    /** Whether this rule replaces the node. */
    public static boolean isCatalog(JsonNode node) {
        return VIEWS.containsKey(nameOf(node)) && !OrdinalityRewrite.isNumbered(node);
    }

    private static String nameOf(JsonNode node) {
        return SqlNames.foldCase(
                switch (node.path("type").asText()) {
                    case "BASE_TABLE" ->
                        node.at("/qualified_name/path").size() == 2
                                ? node.path("schema_name").asText() + "."
                                        + node.path("table_name").asText()
                                : "";
                    case "TABLE_FUNCTION" -> SyntaxTree.functionName(node.path("function")) + "()";
                    case "SHOW_REF" -> "show " + node.path("table_name").asText();
                    default -> "";
                });
    }

    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        return Optional.ofNullable(VIEWS.get(nameOf(node))).map(sql -> {
            if (node.path("alias").asText().isEmpty()) {
                node.put("alias", nameOf(node).replaceAll(".*\\.|\\W", ""));
            }
            return SyntaxTemplate.subquery(sql, node, parser, SyntaxTemplate.stringLiteral(tables.toString(), parser));
        });
    }
}
