package io.hdmcp.sql.pushdown;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the operators of a plan, as {@code json_serialize_plan} writes them. */
public final class PlanOperators {
    private PlanOperators() {}

    /** Returns the operator's type, such as FILTER or COMPARISON_JOIN. */
    public static String typeOf(JsonNode operator) {
        return operator.path("type").asText().replace("LOGICAL_", "");
    }

    public static JsonNode child(JsonNode operator, int index) {
        return operator.path("children").path(index);
    }

    public static boolean isScanOf(JsonNode operator, Dataset dataset) {
        return typeOf(operator).equals("GET")
                && operator.at("/function_data/table").asText().equals(SqlParser.plannedTable(dataset));
    }

    /** The field in each output column of a scan. */
    public static List<Optional<Field>> fieldsOf(JsonNode scan, Dataset dataset) {
        return scan.path("column_indexes")
                .valueStream()
                .map(column -> Optional.of(column.path("index").asLong())
                        .filter(index -> index >= 0 && index < dataset.fields().size())
                        .map(index -> dataset.fields().get(index.intValue())))
                .toList();
    }

    /** Returns the name of an expression's type without its parameters, or an empty string for AND and OR. */
    public static String resultTypeOf(JsonNode expression) {
        return expression
                .at(expression.has("value") ? "/value/type/id" : "/return_type/id")
                .asText();
    }

    /** The columns at these indexes. An empty list of indexes keeps every column. */
    public static <V> List<V> keep(List<V> columns, JsonNode indexes) {
        return indexes.isEmpty()
                ? columns
                : indexes.valueStream().map(index -> columns.get(index.asInt())).toList();
    }

    /** Whether the operator has a projection list, and so may output only some of its usual columns. */
    static boolean dropsColumns(JsonNode operator) {
        return Stream.of(
                        "projection_map",
                        "projections",
                        "left_projection_map",
                        "right_projection_map",
                        "projection_ids")
                .anyMatch(map -> !operator.path(map).isEmpty());
    }

    /** Parses the plans of a statement. Returns empty if DuckDB could not serialize them. */
    public static Optional<JsonNode> read(String serialized) {
        try {
            return Optional.ofNullable(SyntaxTree.read(serialized).get("plans"));
        } catch (Failure notWritten) {
            return Optional.empty();
        }
    }
}
