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

/** What one client's requests share. A request that names no session gets one of its own. One event loop owns it. */
public final class McpSession {
    private static final int MAX_RUNNING = 4096;

    public final Caller owner;
    /** Until a handshake says otherwise, the one that the specification says to assume. */
    public McpRevision revision = McpRevision.V2025_03_26;

    /** Cancelled when the client ends the session, which stops its requests. */
    public final Cancellation lifetime = new Cancellation();
    /** Cancelled when the client can send nothing more. That stops only the requests that wait for the client. */
    final Cancellation clientInput = new Cancellation();
    /** The client's requests that are running, and ours that it has not answered, by id. */
    private final Map<JsonNode, Cancellation> runningRequests = new HashMap<>();

    private final Map<JsonNode, Promise<JsonNode>> pendingServerRequests = new HashMap<>();
    private final Map<Class<?>, Object> attributes = new HashMap<>();
    ClientExtensions extensions = ClientExtensions.NONE;

    private int runningCount;
    private boolean isInitialized;
    private boolean supportsElicitation;

    public McpSession(Caller owner) {
        this.owner = owner;
    }

    /** What tools keep from one call to the next. */
    public <T> T attribute(Class<T> kind, Supplier<T> first) {
        return kind.cast(attributes.computeIfAbsent(kind, absent -> first.get()));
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

    /** Runs one of the client's requests. It gives nothing if the client has cancelled it, as no response may follow. */
    Future<Optional<JsonNode>> run(
            JsonNode id, Cancellation disconnection, Function<Cancellation, Future<ObjectNode>> work) {
        if (runningCount == MAX_RUNNING) {
            throw new Failure(BUSY, "This session has " + MAX_RUNNING + " requests running. Wait for some of them.");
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

    /** Sends a request of ours, and gives the client's whole response. If we stop waiting, the client is told. */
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
