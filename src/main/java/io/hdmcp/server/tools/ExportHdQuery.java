package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.engine.result.ExportFile;
import io.hdmcp.query.export.Export;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;

/** The {@code export_hd_query} tool, which writes a whole result to a file. */
record ExportHdQuery(QueryCalls queries) implements Tool {
    private static final String DESCRIPTION = """
            Write every row of a query's result to a file, from a window or a fetch_id. Give the person its url or path. \
            A url works for them alone, for an hour.""";

    private static final List<ToolParameter> PARAMETERS = ExecuteHdQuery.briefParametersAnd(
            ToolParameter.FETCH_ID_FOR_WINDOW,
            ToolParameter.choice("format", ExportFile.Format.class, "csv by default."));

    /**
     * Leaves max_rows out of the schema. The argument is still accepted, because a call may repeat the arguments of an
     * earlier call, but it has no effect.
     */
    @Override
    public Definition definition() {
        return new Definition(
                "export_hd_query",
                "Export a result",
                DESCRIPTION,
                ToolParameter.inputSchema(ToolParameter.except(PARAMETERS, "max_rows")));
    }

    @Override
    public Optional<String> routingIdIn(JsonNode arguments) {
        return QueryCalls.fetchIdIn(arguments);
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        return queries.runFetchOrFollowUp(call, () -> {
            Arguments arguments = ToolParameter.read(PARAMETERS, call);
            Export export = new Export(
                    arguments.choice("format", ExportFile.Format.class).orElse(ExportFile.Format.CSV));
            return queries.withLink(
                    QueryCalls.fetchOrFollowUp(call, arguments, export),
                    result -> export.toJson(result, call.caller().endpointUrl()));
        });
    }
}
