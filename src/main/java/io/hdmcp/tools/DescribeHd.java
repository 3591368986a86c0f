package io.hdmcp.tools;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.mcp.Tool;
import io.hdmcp.query.Queries;
import io.hdmcp.query.Requests;
import io.vertx.core.Future;
import java.util.List;

/** Says what there is to query. */
final class DescribeHd implements Tool {
    private static final String DESCRIPTION = """
            List the Proxies (record stores) and their state, their datasets, each column's name, type and meaning, the \
            time range that each dataset holds, and the time now. It moves no records. Call it before the first query.""";

    private static final List<Parameter> PARAMETERS = List.of(
            Parameter.text("proxy_name", "Only this Proxy. All by default."),
            Parameter.text("dataset", "Only this dataset. All by default."));

    private final Queries coordinator;

    DescribeHd(Queries coordinator) {
        this.coordinator = coordinator;
    }

    @Override
    public Definition definition() {
        return new Definition("describe_hd", "Describe the datasets", DESCRIPTION, Parameter.inputSchema(PARAMETERS));
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        return coordinator.describe(
                Requests.Describe.from(call.caller(), Parameter.read(PARAMETERS, call)), call.cancellation());
    }
}
