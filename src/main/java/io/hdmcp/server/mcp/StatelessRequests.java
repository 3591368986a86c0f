package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.error.Failure;
import java.util.List;

/** The rules of MCP 2026-07-28, which has no handshake: each request carries the version and the capabilities. */
public final class StatelessRequests {
    private static final String VERSION = "io.modelcontextprotocol/protocolVersion";
    static final String CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
    private static final String SERVER_INFO = "io.modelcontextprotocol/serverInfo";
    private static final long CACHE_MILLIS = 10_000;

    private StatelessRequests() {}

    /**
     * Returns whether the message's {@code _meta} names a protocol version. The presence of {@code _meta} is not
     * enough, because older revisions put a progress token there.
     */
    public static boolean isStateless(JsonNode message) {
        return meta(message).has(VERSION);
    }

    /** Returns the request's protocol version, after checking that its {@code _meta} has all the required entries. */
    public static String versionOf(JsonNode request) {
        JsonNode meta = meta(request);
        if (!meta.path(VERSION).isTextual() || !meta.path(CAPABILITIES).isObject()) {
            throw new JsonRpcError(
                    JsonRpcError.INVALID_PARAMS,
                    "params._meta needs the string " + VERSION + " and the object " + CAPABILITIES + ".");
        }
        return meta.get(VERSION).textValue();
    }

    public static void requireSupported(String version) {
        if (!version.equals(McpRevision.STATELESS.date)) {
            throw JsonRpcError.unsupportedVersion(
                    "MCP " + Failure.quote(version) + " is not supported without a handshake. Use "
                            + McpRevision.STATELESS.date + ", or send initialize first.",
                    version,
                    List.of(McpRevision.STATELESS.date));
        }
    }

    /**
     * Returns a new session for one request. The revision forbids inferring anything from earlier requests, even on the
     * same connection.
     */
    static McpSession sessionFor(JsonNode request, Caller caller) {
        requireSupported(versionOf(request));
        McpSession session = new McpSession(caller);
        session.initialize(McpRevision.STATELESS, meta(request).path(CAPABILITIES));
        return session;
    }

    /** Adds the fields that every result must have, and cache hints for the methods that need them. */
    static ObjectNode decorateResult(String method, ObjectNode result, ObjectNode serverInfo) {
        if (!result.has("resultType")) {
            result.put("resultType", "complete");
        }
        if (method.endsWith("/list") || method.equals("server/discover") || method.equals("resources/read")) {
            result.put("ttlMs", CACHE_MILLIS).put("cacheScope", "private");
        }
        result.withObjectProperty("_meta").set(SERVER_INFO, serverInfo);
        return result;
    }

    private static JsonNode meta(JsonNode message) {
        return message.path("params").path("_meta");
    }
}
