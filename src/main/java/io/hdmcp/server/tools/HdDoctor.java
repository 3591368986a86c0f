package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.doctor.DoctorReport;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.util.List;

/** The {@code hd_doctor} tool, which runs the doctor's checks inside the service. */
final class HdDoctor implements Tool {
    private static final String DESCRIPTION = """
            Find out why queries fail with UPSTREAM or INCOMPLETE. Checks the settings and each Proxy, and fetches one batch \
            as a test. Each failed check says what the operator should change.""";
    private static final List<ToolParameter> PARAMETERS =
            List.of(ToolParameter.text("proxy_name", "Only this Proxy. All by default."));

    private final CoordinatorClient coordinator;

    HdDoctor(CoordinatorClient coordinator) {
        this.coordinator = coordinator;
    }

    @Override
    public Definition definition() {
        return new Definition("hd_doctor", "Check the service", DESCRIPTION, ToolParameter.inputSchema(PARAMETERS));
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        return coordinator
                .diagnose(
                        new Requests.Diagnose(
                                call.caller(),
                                ToolParameter.read(PARAMETERS, call).text("proxy_name")),
                        call.cancellation())
                .map(DoctorReport::json);
    }
}
