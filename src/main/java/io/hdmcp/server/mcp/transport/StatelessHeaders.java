package io.hdmcp.server.mcp.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.error.Failure;
import io.hdmcp.server.mcp.JsonRpcError;
import io.hdmcp.server.mcp.McpRevision;
import io.hdmcp.server.mcp.StatelessRequests;
import io.vertx.core.MultiMap;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks that a request's headers agree with its body. In MCP 2026-07-28, the headers repeat parts of the body so that
 * gateways can act on them.
 */
final class StatelessHeaders {
    private static final Pattern ENCODED = Pattern.compile("=\\?base64\\?(.*)\\?=");

    private StatelessHeaders() {}

    /** Makes the checks in the order that the specification prescribes. */
    static void check(MultiMap headers, JsonNode request) {
        String method = request.path("method").asText();
        if (method.equals("initialize") && !StatelessRequests.isStateless(request)) {
            throw new JsonRpcError(
                    JsonRpcError.HEADER_MISMATCH,
                    "MCP " + McpRevision.STATELESS.date + " has no initialize method. Leave out the header "
                            + JsonRpcOverHttp.VERSION_HEADER + ".");
        }
        String version = StatelessRequests.versionOf(request);
        require(headers, JsonRpcOverHttp.VERSION_HEADER, version);
        StatelessRequests.requireSupported(version);
        require(headers, "Mcp-Method", method);
        switch (method) {
            case "tools/call", "prompts/get" ->
                require(headers, "Mcp-Name", request.at("/params/name").asText());
            case "resources/read" ->
                require(headers, "Mcp-Name", request.at("/params/uri").asText());
            case "tasks/get", "tasks/update", "tasks/cancel" ->
                require(headers, "Mcp-Name", request.at("/params/taskId").asText());
            default -> {}
        }
    }

    private static void require(MultiMap headers, String name, String expected) {
        List<String> values = headers.getAll(name);
        if (values.size() != 1 || !decoded(values.get(0).strip()).equals(Optional.of(expected))) {
            throw new JsonRpcError(
                    JsonRpcError.HEADER_MISMATCH,
                    "The header " + name + " must be " + Failure.quote(expected) + ", as in the body.");
        }
    }

    private static Optional<String> decoded(String value) {
        Matcher encoded = ENCODED.matcher(value);
        try {
            return Optional.of(
                    encoded.matches() ? new String(Base64.getDecoder().decode(encoded.group(1)), UTF_8) : value);
        } catch (IllegalArgumentException malformed) {
            return Optional.empty();
        }
    }
}
