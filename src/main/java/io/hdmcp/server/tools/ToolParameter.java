package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.server.mcp.Tool;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One parameter of a tool. Its schema has a single type and only inclusive bounds, which the strictest MCP hosts
 * require.
 */
record ToolParameter(String name, ObjectNode schema, boolean required) {
    static final ToolParameter PROXY_NAME =
            text("proxy_name", "The Proxy, as describe_hd names it. Needed if there are several.");
    static final ToolParameter SQL_QUERY = text(
                    "sql_query", "One read-only SELECT in DuckDB's dialect. Each dataset is a table.")
            .asRequired();
    static final ToolParameter QUERY_ID =
            text("query_id", "The query_id that submit_hd_query returned.").asRequired();
    static final ToolParameter FETCH_ID_FOR_WINDOW = text("fetch_id", "In place of a window.");
    static final ToolParameter WINDOW_BY = text(
            "window_by",
            "start (default): the records that begin in the window. active: also those that began earlier and were still open.");
    static final ToolParameter MAX_ROWS = integer(
            "max_rows",
            1,
            RowBudget.MAX_ROWS,
            "The most rows to return; " + RowBudget.DEFAULT_ROWS
                    + " by default. total_rows always has the true count.");

    static ToolParameter text(String name, String description) {
        return new ToolParameter(name, Json.object().put("type", "string").put("description", description), false);
    }

    static ToolParameter flag(String name, String description) {
        return new ToolParameter(name, Json.object().put("type", "boolean").put("description", description), false);
    }

    static ToolParameter integer(String name, int min, @Nullable Integer max, String description) {
        ObjectNode schema =
                Json.object().put("type", "integer").put("minimum", min).put("description", description);
        return new ToolParameter(name, max == null ? schema : schema.put("maximum", max), false);
    }

    static ToolParameter choice(String name, Class<? extends Enum<?>> choices, String description) {
        ToolParameter text = text(name, description);
        text.schema.set("enum", Json.array(Arguments.namesOf(choices)));
        return text;
    }

    static List<ToolParameter> except(List<ToolParameter> parameters, String name) {
        return parameters.stream()
                .filter(parameter -> !parameter.name.equals(name))
                .toList();
    }

    /**
     * Returns a copy whose description only refers to execute_hd_query, so that tools/list describes a shared parameter
     * once.
     */
    ToolParameter brief() {
        return new ToolParameter(name, bare().schema.put("description", "See execute_hd_query."), required);
    }

    /** Returns a copy whose schema has only the type, with no description or bounds. */
    ToolParameter bare() {
        return new ToolParameter(name, schema.deepCopy().retain("type"), required);
    }

    ToolParameter asRequired() {
        return new ToolParameter(name, schema, true);
    }

    static ObjectNode inputSchema(List<ToolParameter> parameters) {
        ObjectNode schema = Json.object().put("type", "object");
        ObjectNode properties = schema.putObject("properties");
        parameters.forEach(parameter -> properties.set(parameter.name(), parameter.schema()));
        parameters.stream()
                .filter(ToolParameter::required)
                .forEach(required -> schema.withArrayProperty("required").add(required.name()));
        return schema;
    }

    static Arguments read(List<ToolParameter> parameters, Tool.Call call) {
        return read(parameters, call.arguments());
    }

    static Arguments read(List<ToolParameter> parameters, JsonNode arguments) {
        return new Arguments(
                arguments, parameters.stream().map(ToolParameter::name).toList());
    }
}
