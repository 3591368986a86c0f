package io.hdmcp.server.tools;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.REFUSED;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.fetch.FullScanConsentRequired;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.ElicitationRequired;
import io.hdmcp.server.mcp.Tool;

/** Asks the person behind an assistant whether a full scan may run, and reads their reply. */
final class FullScanPrompt {
    private static final String FULL_SCAN = "full_scan";
    private static final String PROCEED = "proceed";

    private FullScanPrompt() {}

    static Requests.FullScanConsent consentIn(Tool.Call call) {
        ElicitationRequired.Reply reply = call.replies().get(FULL_SCAN);
        if (reply == null) {
            return call.canElicit() ? Requests.FullScanConsent.CAN_ASK : Requests.FullScanConsent.CANNOT_ASK;
        }
        if (reply.action() == ElicitationRequired.Action.CANCEL) {
            throw new Failure(
                    CANCELLED,
                    "The person dismissed the question about the full scan. Pass last_seconds or start_time.");
        }
        if (reply.action() != ElicitationRequired.Action.ACCEPT
                || !reply.content().path(PROCEED).booleanValue()) {
            throw new Failure(
                    REFUSED,
                    "The person did not agree to the full scan (full_scan: ask in proxies.yaml). Pass last_seconds or start_time.");
        }
        return Requests.FullScanConsent.GIVEN;
    }

    static ElicitationRequired of(FullScanConsentRequired scan) {
        ObjectNode schema = Json.object().put("type", "object");
        schema.putObject("properties").putObject(PROCEED).put("type", "boolean").put("title", "Run the full scan");
        schema.putArray("required").add(PROCEED);
        return new ElicitationRequired(FULL_SCAN, scan.question, schema);
    }
}
