package io.hdmcp.server.mcp;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.vertx.core.Future;
import io.vertx.core.Timer;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs one {@code tools/call}. It reports progress, asks the tool's questions in the way that the client's MCP revision
 * requires, and builds the result.
 */
final class ToolCall {
    private static final String ELICITATION_METHOD = "elicitation/create";
    private static final Duration ELICITATION_TIMEOUT = Duration.ofMinutes(2);

    private final Tool tool;
    private final JsonNode params;
    private final McpSession client;
    private final Caller caller;
    private final @Nullable Consumer<JsonNode> sender;
    private final Cancellation cancellation;
    private final RequestStateCodec requestStates;
    private final boolean stateless;
    /** The client's replies to elicitations, by question key. */
    private final ObjectNode replies;

    private long lastProgress = -1;
    private boolean ended;

    ToolCall(
            Tool tool,
            JsonNode params,
            McpSession client,
            Caller caller,
            @Nullable Consumer<JsonNode> sender,
            Cancellation cancellation,
            RequestStateCodec requestStates) {
        this.tool = tool;
        this.params = params;
        this.client = client;
        this.caller = caller;
        this.sender = sender;
        this.cancellation = cancellation;
        this.requestStates = requestStates;
        this.stateless = client.revision == McpRevision.STATELESS;
        this.replies = stateless ? requestStates.repliesIn(params, caller) : Json.object();
    }

    Future<ObjectNode> run() {
        return attempt()
                .otherwise(cause -> cause instanceof Task.Started started
                        ? started.task.toJson().put("resultType", "task")
                        : error(cause))
                .andThen(outcome -> ended = true);
    }

    private Future<ObjectNode> attempt() {
        Map<String, ElicitationRequired.Reply> known = new HashMap<>();
        replies.forEachEntry(
                (key, result) -> ElicitationRequired.Reply.read(result).ifPresent(reply -> known.put(key, reply)));
        boolean canElicit = client.supportsElicitation() && (stateless || sender != null);
        return Future.succeededFuture(new Tool.Call(
                        params.path("arguments"),
                        caller,
                        client,
                        cancellation,
                        this::reportProgress,
                        ClientExtensions.ofRequest(params, client),
                        canElicit,
                        known))
                .compose(tool::call)
                .compose(
                        structured -> Future.succeededFuture(result(structured)),
                        cause -> cause instanceof ElicitationRequired elicitation && canElicit
                                ? elicit(elicitation)
                                : Future.failedFuture(cause));
    }

    private Future<ObjectNode> elicit(ElicitationRequired elicitation) {
        if (stateless) {
            ObjectNode result = Json.object()
                    .put("resultType", "input_required")
                    .put("requestState", requestStates.issue(params, caller, elicitation.key, replies));
            result.putObject("inputRequests")
                    .putObject(elicitation.key)
                    .put("method", ELICITATION_METHOD)
                    .set("params", elicitation.params.put("mode", "form"));
            return Future.succeededFuture(result);
        }
        Timer timeout = Vertx.currentContext().owner().timer(ELICITATION_TIMEOUT.toMillis());
        timeout.onSuccess(late -> cancellation.cancel(new Failure(
                CANCELLED,
                "Nobody answered the question within " + ELICITATION_TIMEOUT.toMinutes()
                        + " minutes. Call again to ask again.")));
        return client.sendRequest(ELICITATION_METHOD, elicitation.params, requireNonNull(sender), cancellation)
                .andThen(answered -> timeout.cancel())
                .compose(response -> {
                    if (ElicitationRequired.Reply.read(response.path("result")).isEmpty()) {
                        throw new Failure(
                                REFUSED,
                                "This needs a person's answer, and the client could not ask for it: "
                                        + Failure.quote(
                                                response.at("/error/message").asText("its reply has no action"))
                                        + ". The question was: " + elicitation.getMessage());
                    }
                    replies.set(elicitation.key, response.get("result"));
                    return attempt();
                });
    }

    private void reportProgress(long done, long total, String message) {
        JsonNode token = params.path("_meta").path("progressToken");
        if (sender == null
                || ended
                || cancellation.isCancelled()
                || done <= lastProgress
                || !(token.isTextual() || token.isNumber())) {
            return;
        }
        lastProgress = done;
        ObjectNode progress = Json.object()
                .<ObjectNode>set("progressToken", token)
                .put("progress", done)
                .put("message", message);
        sender.accept(JsonRpc.notification(
                "notifications/progress", total == 0 ? progress : progress.put("total", Math.max(done, total))));
    }

    /**
     * Wraps a tool's output as a result. {@code output} is not modified, because a task returns the same output for
     * every request.
     */
    static ObjectNode result(ObjectNode output) {
        ObjectNode structured = Json.object().setAll(output);
        JsonNode viewData = structured.remove("_meta");
        String text = new String(Json.bytes(structured), UTF_8);
        ObjectNode result = withText(text).putRawValue("structuredContent", new RawValue(text));
        return viewData == null ? result : result.set("_meta", viewData.deepCopy());
    }

    /**
     * Builds an error result. It has no {@code structuredContent}, because some clients validate that field even on an
     * error.
     */
    static ObjectNode error(Throwable cause) {
        return withText(Failure.from(cause).text()).put("isError", true);
    }

    private static ObjectNode withText(String text) {
        ObjectNode result = Json.object();
        result.putArray("content").addObject().put("type", "text").put("text", text);
        return result;
    }
}
