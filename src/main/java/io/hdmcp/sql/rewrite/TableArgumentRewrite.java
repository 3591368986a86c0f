package io.hdmcp.sql.rewrite;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Some table functions take the name of a table as an argument, and would also accept the name of a file. This rule
 * runs before {@code SqlGuard}, and turns that argument into an ordinary table reference, which the guard then checks.
 * For example, {@code histogram(flows, bytes)} becomes a subquery that defines the CTE {@code hd_source} as
 * {@code FROM flows}, and calls {@code histogram} on that CTE.
 */
public final class TableArgumentRewrite implements Rewriter.Rule {
    private static final String CTE = "hd_source";
    private static final Set<String> HISTOGRAMS = Set.of("histogram", "histogram_values");
    private static final String TABLE_INFO = "pragma_table_info";

    private final SqlParser parser;

    public TableArgumentRewrite(SqlParser parser) {
        this.parser = parser;
    }

    public static boolean appliesTo(JsonNode node) {
        String function = SyntaxTree.functionName(node.path("function"));
        return (HISTOGRAMS.contains(function) || function.equals(TABLE_INFO)) && !OrdinalityRewrite.isNumbered(node);
    }

    /** Whether the call has the form that this rule produces, and so reads only a CTE. */
    public static boolean readsOwnCte(JsonNode call, Predicate<String> isVisibleCte) {
        return HISTOGRAMS.contains(SyntaxTree.functionName(call))
                && isVisibleCte.test(CTE)
                && tableNameIn(call).equals(Optional.of(CTE))
                && SyntaxTree.stringConstant(call.at("/arguments/0/expression")).isPresent();
    }

    private static Optional<String> tableNameIn(JsonNode call) {
        JsonNode argument = call.at("/arguments/0/expression");
        if (!call.at("/arguments/0/name").asText().isEmpty()) {
            return Optional.empty();
        }
        return argument.path("column_names").size() == 1
                ? Optional.of(argument.at("/column_names/0").asText())
                : SyntaxTree.stringConstant(argument);
    }

    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        JsonNode call = node.path("function");
        return tableNameIn(call).filter(name -> appliesTo(node)).map(name -> {
            boolean isHistogram = HISTOGRAMS.contains(SyntaxTree.functionName(call));
            ObjectNode subquery = SyntaxTemplate.subquery(
                    isHistogram
                            ? "WITH " + CTE + " AS (FROM t) FROM range(0)"
                            : "SELECT row_number() OVER () - 1 AS cid, column_name AS name, column_type AS type,"
                                    + " false AS \"notnull\", NULL::VARCHAR AS dflt_value, false AS pk FROM (DESCRIBE FROM t)",
                    node,
                    parser);
            SyntaxTree.forEachObject(subquery, table -> {
                if (table.path("type").asText().equals("BASE_TABLE")) {
                    ((ObjectNode) table)
                            .put("table_name", name)
                            .withObjectProperty("qualified_name")
                            .putArray("path")
                            .add(name);
                }
            });
            if (isHistogram) {
                ((ObjectNode) call.at("/arguments/0")).set("expression", SyntaxTemplate.stringLiteral(CTE, parser));
                subquery.withObject("/subquery/node/from_table").set("function", call);
            }
            return subquery;
        });
    }
}
