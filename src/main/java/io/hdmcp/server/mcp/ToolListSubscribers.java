package io.hdmcp.server.mcp;

import static io.hdmcp.model.error.ErrorCode.BUSY;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.FairLimit;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The clients that listen for changes to their tools. */
public final class ToolListSubscribers {
    public static final String LISTEN_METHOD = "subscriptions/listen";
    private static final String LIST_CHANGED_METHOD = "notifications/tools/list_changed";
    private static final int MAX_LISTENERS = 50_000;

    public final boolean toolsCanChange;

    /** Limits the {@code subscriptions/listen} requests. The limits on sessions bound the other subscribers. */
    private final FairLimit listeners = new FairLimit(MAX_LISTENERS);

    private final Set<Subscriber> subscribers = ConcurrentHashMap.newKeySet();

    private record Subscriber(Caller caller, Context context, Runnable sendNotification) {}

    ToolListSubscribers(McpCatalog catalog) {
        toolsCanChange = catalog.addToolListListener(affected -> subscribers.stream()
                .filter(subscriber -> affected.test(subscriber.caller()))
                .forEach(subscriber -> subscriber
                        .context()
                        .runOnContext(now -> subscriber.sendNotification().run())));
    }

    /** Subscribes a session of a revision with a handshake. The client is notified only after it has initialized. */
    public void add(McpSession session, Consumer<JsonNode> sender, Cancellation cancellation) {
        add(session.owner, cancellation, () -> {
            if (session.isInitialized()) {
                sender.accept(JsonRpc.notification(LIST_CHANGED_METHOD, Json.object()));
            }
        });
    }

    /** Handles a {@code subscriptions/listen} request, which lasts until it is cancelled. */
    Future<ObjectNode> subscribe(
            JsonNode request, Caller caller, @Nullable Consumer<JsonNode> sender, Cancellation cancellation) {
        if (sender == null) {
            throw new JsonRpcError(
                    JsonRpcError.INVALID_REQUEST,
                    "subscriptions/listen is answered with a stream. Include text/event-stream in the Accept header.");
        }
        Failure busy = new Failure(
                BUSY,
                MAX_LISTENERS
                        + " clients are listening, which is the limit, and you already have your share of them. Try again later.");
        Context context = Vertx.currentContext();
        FairLimit.Lease lease = listeners.newLease(
                caller.sessionLimitTenant(), () -> context.runOnContext(now -> cancellation.cancel(busy)));
        if (!lease.tryGrow(1)) {
            throw busy;
        }
        cancellation.onCancel(reason -> lease.release());
        ObjectNode tagged = Json.object();
        tagged.putObject("_meta").set("io.modelcontextprotocol/subscriptionId", request.get("id"));
        boolean wantsTools = toolsCanChange
                && request.at("/params/notifications/toolsListChanged").booleanValue();
        ObjectNode honoured = wantsTools ? Json.object().put("toolsListChanged", true) : Json.object();
        sender.accept(JsonRpc.notification(
                "notifications/subscriptions/acknowledged", tagged.deepCopy().set("notifications", honoured)));
        add(caller, cancellation, () -> {
            if (wantsTools) {
                sender.accept(JsonRpc.notification(LIST_CHANGED_METHOD, tagged));
            }
        });
        return cancellation.race(Promise.<ObjectNode>promise().future());
    }

    private void add(Caller caller, Cancellation cancellation, Runnable sendNotification) {
        Subscriber subscriber = new Subscriber(caller, Vertx.currentContext(), () -> {
            if (!cancellation.isCancelled()) {
                sendNotification.run();
            }
        });
        subscribers.add(subscriber);
        cancellation.onCancel(reason -> subscribers.remove(subscriber));
    }
}
