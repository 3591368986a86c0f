package io.hdmcp.sql.rewrite;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.PivotPlaceholders;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SqlPreprocessor;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Replaces each of the {@link PivotPlaceholders} with the distinct values of its column, in the order that DuckDB would
 * use.
 */
public final class PivotValuesRewrite {
    private static final int MAX_VALUES = Dataset.MAX_FIELDS;

    /**
     * The source is read twice: to list the values, and to pivot. A value that appears only the second time raises an
     * error, because its rows would otherwise be dropped silently.
     */
    private static final String CHECKED_TEXT =
            "(CASE WHEN _0 IS NULL OR _1 THEN _0 ELSE error('The PIVOT''s source returns different rows"
                    + " each time, as a sample does. List the values with IN') END)::VARCHAR";

    private final ParsedStatement statement;
    private final SqlParser parser;
    private final Function<ParsedStatement, List<String>> readTexts;

    /** {@code readTexts} runs a query, and returns the values of its only column. */
    public PivotValuesRewrite(
            ParsedStatement statement, SqlParser parser, Function<ParsedStatement, List<String>> readTexts) {
        this.statement = statement;
        this.parser = parser;
        this.readTexts = readTexts;
    }

    public ParsedStatement apply() {
        SyntaxTree tree = statement.tree.copy();
        visit(tree.root(), UnaryOperator.identity());
        return statement.reparse(tree, parser);
    }

    /**
     * Visits the innermost nodes first, and CTEs before the queries that use them. {@code withCtes} wraps a query in
     * the CTEs that are in scope at the node.
     */
    private void visit(JsonNode node, UnaryOperator<ObjectNode> withCtes) {
        UnaryOperator<ObjectNode> scope = withCtes;
        for (JsonNode cte : node.path("cte_map").path("map")) {
            visit(cte, scope);
            UnaryOperator<ObjectNode> outer = scope;
            scope = query -> {
                ObjectNode wrapper = SyntaxTemplate.query("FROM (FROM t)", parser, query);
                wrapper.withArray("/cte_map/map").add(cte.deepCopy());
                return outer.apply(wrapper);
            };
        }
        for (JsonNode child : node) {
            if (!child.equals(node.path("cte_map"))) {
                visit(child, scope);
            }
        }
        for (JsonNode column : node.path("pivots")) {
            if (PivotPlaceholders.isPlaceholder(column)) {
                listValues((ObjectNode) column, node.get("source"), scope);
            }
        }
    }

    private void listValues(ObjectNode column, JsonNode source, UnaryOperator<ObjectNode> withCtes) {
        if (column.path("pivot_expressions").size() != 1) {
            throw new Failure(
                    INVALID_SQL, "A PIVOT on a row needs its values listed. Write ON a, b without parentheses.");
        }
        ObjectNode text = SyntaxTemplate.expression("_0::VARCHAR", parser, column.at("/pivot_expressions/0"));
        ObjectNode texts = SyntaxTemplate.query("FROM (FROM t)", parser, source).set("from_table", source.deepCopy());
        texts.putArray("select_list").add(text.deepCopy().put("alias", "value"));
        SyntaxTree query = statement.tree.copy();
        query.root()
                .removeAll()
                .setAll(SyntaxTemplate.query(
                        "SELECT DISTINCT value FROM (FROM t) WHERE value IS NOT NULL ORDER BY 1 LIMIT "
                                + (MAX_VALUES + 1),
                        parser,
                        withCtes.apply(texts)));
        List<String> values = readTexts.apply(statement.reparse(query, parser));
        if (values.size() > MAX_VALUES
                || values.stream().mapToLong(String::length).sum() > SqlPreprocessor.MAX_SQL_CHARACTERS) {
            throw new Failure(
                    TOO_LARGE,
                    "The PIVOT would make more than " + MAX_VALUES
                            + " columns, or names that are too long. List the values that matter with IN, or use GROUP BY.");
        }

        // SQL does not allow an empty IN list.
        List<ObjectNode> literals = values.isEmpty()
                ? List.of(SyntaxTemplate.expression("NULL", parser))
                : values.stream()
                        .map(value -> SyntaxTemplate.stringLiteral(value, parser))
                        .toList();
        ObjectNode isListed = SyntaxTemplate.expression("0 IN (0)", parser)
                .set("children", Json.array().add(text).addAll(literals));
        column.put("pivot_enum", "")
                .putArray("pivot_expressions")
                .add(SyntaxTemplate.expression(CHECKED_TEXT, parser, text, isListed));
        ArrayNode entries = column.putArray("entries");
        literals.forEach(value -> entries.addObject().put("alias", "").set("star_expr", value));
    }
}
