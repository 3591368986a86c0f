package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.List;

/** The {@code describe_hd} tool, which lists the connectors, their datasets and the datasets' columns. */
final class DescribeHd implements Tool {
    private static final String DESCRIPTION = """
            List the Proxies (record stores) and their state, their datasets, each column's name, type and meaning, the \
            time range that each dataset holds, and the time now. Call it before the first query.""";

    private static final List<ToolParameter> PARAMETERS = List.of(
            ToolParameter.text("proxy_name", "Only this Proxy. All by default."),
            ToolParameter.text("dataset", "Only this dataset. All by default."));

    private final CoordinatorClient coordinator;

    DescribeHd(CoordinatorClient coordinator) {
        this.coordinator = coordinator;
    }

    @Override
    public Definition definition() {
        return new Definition(
                "describe_hd", "Describe the datasets", DESCRIPTION, ToolParameter.inputSchema(PARAMETERS));
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        return coordinator.describe(
                Requests.Describe.from(call.caller(), ToolParameter.read(PARAMETERS, call)), call.cancellation());
    }
}
