package io.hdmcp.server.mcp;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.CANCELLED;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.Crypto;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The state that one client's requests share. A request that names no session gets a temporary session of its own. An
 * instance is used only on one event loop.
 */
public final class McpSession {
    private static final int MAX_RUNNING = 4096;

    public final Caller owner;
    /**
     * The negotiated revision. The initial value is the one that the specification says to assume without a handshake.
     */
    public McpRevision revision = McpRevision.V2025_03_26;

    /** Cancelled when the client ends the session, which stops its requests. */
    public final Cancellation lifetime = new Cancellation();
    /** Cancelled when the client can send nothing more. That stops only the requests that wait for the client. */
    final Cancellation clientInput = new Cancellation();
    /** The cancellation of each of the client's running requests, by request id. */
    private final Map<JsonNode, Cancellation> runningRequests = new HashMap<>();

    /** The server's requests that the client has not answered yet, by request id. */
    private final Map<JsonNode, Promise<JsonNode>> pendingServerRequests = new HashMap<>();

    private final Map<Class<?>, Object> attributes = new HashMap<>();
    ClientExtensions extensions = ClientExtensions.NONE;

    private int runningCount;
    private boolean isInitialized;
    private boolean supportsElicitation;

    public McpSession(Caller owner) {
        this.owner = owner;
    }

    /** Returns state that tools keep between calls in this session. {@code initialValue} creates it on first use. */
    public <T> T attribute(Class<T> kind, Supplier<T> initialValue) {
        return kind.cast(attributes.computeIfAbsent(kind, absent -> initialValue.get()));
    }

    void initialize(McpRevision negotiated, JsonNode capabilities) {
        JsonNode elicitation = capabilities.path("elicitation");
        revision = negotiated;
        isInitialized = true;
        extensions = ClientExtensions.ofHandshake(capabilities);
        supportsElicitation = negotiated.hasElicitation()
                && elicitation.isObject()
                && (elicitation.isEmpty() || elicitation.has("form"));
    }

    boolean isInitialized() {
        return isInitialized;
    }

    boolean supportsElicitation() {
        return supportsElicitation;
    }

    /**
     * Runs one of the client's requests and returns the response. The result is empty if the client cancelled the
     * request, because a cancelled request must get no response.
     */
    Future<Optional<JsonNode>> run(
            JsonNode id, Cancellation disconnection, Function<Cancellation, Future<ObjectNode>> work) {
        if (runningCount == MAX_RUNNING) {
            throw new Failure(
                    BUSY, "This session has " + MAX_RUNNING + " requests running. Wait for some of them to finish.");
        }
        Cancellation byClient = new Cancellation();
        runningRequests.put(id, byClient);
        runningCount++;
        Cancellation combined = new Cancellation();
        Future<ObjectNode> result = Future.succeededFuture(combined).compose(work);
        for (Cancellation cause : List.of(byClient, lifetime, disconnection)) {
            result = cause.onCancelDuring(result, combined::cancel);
        }
        return result.map(value -> JsonRpc.response(id, value))
                .otherwise(cause -> JsonRpcError.from(cause).response(id))
                .map(response -> {
                    runningRequests.remove(id, byClient);
                    runningCount--;
                    return byClient.isCancelled() ? Optional.empty() : Optional.of(response);
                });
    }

    void cancel(JsonNode id) {
        Optional.ofNullable(runningRequests.get(id))
                .ifPresent(request -> request.cancel(new Failure(CANCELLED, "The client cancelled the call.")));
    }

    /**
     * Sends a request to the client and returns the client's whole response. If the wait is cancelled, the client is
     * sent a cancellation notice.
     */
    Future<JsonNode> sendRequest(
            String method, ObjectNode params, Consumer<JsonNode> sender, Cancellation cancellation) {
        JsonNode id = TextNode.valueOf(Crypto.randomHex());
        Promise<JsonNode> response = Promise.promise();
        pendingServerRequests.put(id, response);
        sender.accept(JsonRpc.notification(method, params).set("id", id));
        Future<JsonNode> answered = clientInput.onCancelDuring(response.future(), cancellation::cancel);
        return cancellation.onCancelDuring(answered, reason -> {
            pendingServerRequests.remove(id);
            sender.accept(JsonRpc.notification(
                    "notifications/cancelled", Json.object().set("requestId", id)));
            response.fail(reason);
        });
    }

    void handleResponse(JsonNode response) {
        Optional.ofNullable(pendingServerRequests.remove(response.path("id")))
                .ifPresent(asked -> asked.complete(response));
    }

    public void endInput() {
        clientInput.cancel(
                new Failure(CANCELLED, "The client closed its input while this request was waiting for it."));
    }

    public void end() {
        lifetime.cancel(new Failure(CANCELLED, "The session has ended. Start a new one."));
    }
}
