package io.hdmcp.tools;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.doctor.Diagnosis;
import io.hdmcp.mcp.Tool;
import io.hdmcp.query.Queries;
import io.hdmcp.query.Requests;
import io.vertx.core.Future;
import java.util.List;

/** Runs the doctor's checks inside the service. */
final class HdDoctor implements Tool {
    private static final String DESCRIPTION = """
            Find out why queries fail with UPSTREAM or INCOMPLETE. Checks the settings and each Proxy's reachability, TLS, \
            credential, clock and schema, and fetches one batch as a test. Each failed check says what the operator should change.""";
    private static final List<Parameter> PARAMETERS =
            List.of(Parameter.text("proxy_name", "Only this Proxy. All by default."));

    private final Queries coordinator;

    HdDoctor(Queries coordinator) {
        this.coordinator = coordinator;
    }

    @Override
    public Definition definition() {
        return new Definition("hd_doctor", "Check the service", DESCRIPTION, Parameter.inputSchema(PARAMETERS));
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        return coordinator
                .diagnose(
                        new Requests.Diagnose(
                                call.caller(), Parameter.read(PARAMETERS, call).text("proxy_name")),
                        call.cancellation())
                .map(Diagnosis::json);
    }
}
