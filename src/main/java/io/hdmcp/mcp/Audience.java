package io.hdmcp.mcp;

import static io.hdmcp.failure.Code.BUSY;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.access.Caller;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The clients that listen for changes to their tools. */
final class Audience {
    static final String LISTEN = "subscriptions/listen";
    private static final String CHANGED = "notifications/tools/list_changed";
    private static final int MAX_LISTENING = 50_000;

    final boolean toolsCanChange;

    private final Set<Member> members = ConcurrentHashMap.newKeySet();

    private record Member(Caller caller, Context context, Runnable tell) {}

    Audience(Offer offer) {
        toolsCanChange = offer.watchTools(affected -> members.stream()
                .filter(member -> affected.test(member.caller()))
                .forEach(member ->
                        member.context().runOnContext(now -> member.tell().run())));
    }

    /** For a revision with a handshake, whose client hears of changes once it has made that. */
    void add(Session session, Consumer<JsonNode> outlet, Cancellation until) {
        add(session.owner, until, () -> {
            if (session.hasAgreed()) {
                outlet.accept(Rpc.notification(CHANGED, Json.object()));
            }
        });
    }

    /** A {@code subscriptions/listen}, which lasts until it is cancelled. */
    Future<ObjectNode> subscribe(
            JsonNode request, Caller caller, @Nullable Consumer<JsonNode> outlet, Cancellation until) {
        if (outlet == null) {
            throw new RpcError(
                    RpcError.INVALID_REQUEST,
                    "subscriptions/listen is answered with a stream. Accept text/event-stream.");
        }
        if (members.size() >= MAX_LISTENING) {
            throw new Failure(BUSY, MAX_LISTENING + " clients are listening, which is the limit. Try again later.");
        }
        ObjectNode tagged = Json.object();
        tagged.putObject("_meta").set("io.modelcontextprotocol/subscriptionId", request.get("id"));
        boolean wantsTools = toolsCanChange
                && request.at("/params/notifications/toolsListChanged").booleanValue();
        ObjectNode honoured = wantsTools ? Json.object().put("toolsListChanged", true) : Json.object();
        outlet.accept(Rpc.notification(
                "notifications/subscriptions/acknowledged", tagged.deepCopy().set("notifications", honoured)));
        add(caller, until, () -> {
            if (wantsTools) {
                outlet.accept(Rpc.notification(CHANGED, tagged));
            }
        });
        return until.race(Promise.<ObjectNode>promise().future());
    }

    private void add(Caller caller, Cancellation until, Runnable tell) {
        Member member = new Member(caller, Vertx.currentContext(), () -> {
            if (!until.isCancelled()) {
                tell.run();
            }
        });
        members.add(member);
        until.whenCancelled(why -> members.remove(member));
    }
}
