package io.hdmcp.mcp;

import static io.hdmcp.failure.Code.BUSY;
import static io.hdmcp.failure.Code.CANCELLED;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.hdmcp.access.Caller;
import io.hdmcp.access.Secrets;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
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
public final class Session {
    private static final int MAX_RUNNING = 4096;

    final Caller owner;
    /** Until a handshake says otherwise, the one that the specification says to assume. */
    Revision revision = Revision.V2025_03_26;

    /** Cancelled when the client ends the session, which stops its requests. */
    final Cancellation life = new Cancellation();
    /** The client's requests that are running, and ours that it has not answered, by id. */
    private final Map<JsonNode, Cancellation> running = new HashMap<>();

    private final Map<JsonNode, Promise<JsonNode>> unanswered = new HashMap<>();
    private final Map<Class<?>, Object> notes = new HashMap<>();
    private int runningCount;
    private boolean hasAgreed;
    private boolean showsForms;

    Session(Caller owner) {
        this.owner = owner;
    }

    /** What tools keep from one call to the next. */
    public <T> T note(Class<T> kind, Supplier<T> first) {
        return kind.cast(notes.computeIfAbsent(kind, absent -> first.get()));
    }

    void agree(Revision agreed, JsonNode capabilities) {
        JsonNode elicitation = capabilities.path("elicitation");
        revision = agreed;
        hasAgreed = true;
        showsForms =
                agreed.hasElicitation() && elicitation.isObject() && (elicitation.isEmpty() || elicitation.has("form"));
    }

    boolean hasAgreed() {
        return hasAgreed;
    }

    boolean showsForms() {
        return showsForms;
    }

    /** Runs one of the client's requests. It gives nothing if the client has cancelled it, as no response may follow. */
    Future<Optional<JsonNode>> run(
            JsonNode id, Cancellation delivery, Function<Cancellation, Future<ObjectNode>> work) {
        if (runningCount == MAX_RUNNING) {
            throw new Failure(BUSY, "This session has " + MAX_RUNNING + " requests running. Wait for some of them.");
        }
        Cancellation byClient = new Cancellation();
        running.put(id, byClient);
        runningCount++;
        Cancellation any = new Cancellation();
        Future<ObjectNode> result = Future.succeededFuture(any).compose(work);
        for (Cancellation cause : List.of(byClient, life, delivery)) {
            result = cause.during(result, any::cancel);
        }
        return result.map(value -> Rpc.response(id, value))
                .otherwise(cause -> RpcError.from(cause).response(id))
                .map(response -> {
                    running.remove(id, byClient);
                    runningCount--;
                    return byClient.isCancelled() ? Optional.empty() : Optional.of(response);
                });
    }

    void cancel(JsonNode id) {
        Optional.ofNullable(running.get(id))
                .ifPresent(request -> request.cancel(new Failure(CANCELLED, "The client cancelled the call.")));
    }

    /** Sends a request of ours, and gives the client's whole response. If we stop waiting, the client is told. */
    Future<JsonNode> ask(String method, ObjectNode params, Consumer<JsonNode> outlet, Cancellation cancellation) {
        JsonNode id = TextNode.valueOf(Secrets.next());
        Promise<JsonNode> response = Promise.promise();
        unanswered.put(id, response);
        outlet.accept(Rpc.notification(method, params).set("id", id));
        return cancellation.during(response.future(), why -> {
            unanswered.remove(id);
            outlet.accept(
                    Rpc.notification("notifications/cancelled", Json.object().set("requestId", id)));
            response.fail(why);
        });
    }

    void takeResponse(JsonNode response) {
        Optional.ofNullable(unanswered.remove(response.path("id"))).ifPresent(asked -> asked.complete(response));
    }

    void end() {
        life.cancel(new Failure(CANCELLED, "The session has ended. Start a new one."));
    }
}
