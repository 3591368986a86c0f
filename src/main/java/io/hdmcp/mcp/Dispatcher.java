package io.hdmcp.mcp;

import static io.hdmcp.failure.Code.CANCELLED;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Answers JSON-RPC messages, whichever transport brought them. */
public final class Dispatcher {
    private static final int MAX_BATCH = 100;

    private final String version;
    private final String instructions;
    private final Map<String, Tool> tools = new HashMap<>();
    private final ObjectNode toolList = Json.object();

    public Dispatcher(String version, String instructions, List<Tool> tools) {
        this.version = version;
        this.instructions = instructions;
        ArrayNode listed = toolList.putArray("tools");
        for (Tool tool : tools) {
            Tool.Definition definition = tool.definition();
            this.tools.put(definition.name(), tool);
            ObjectNode entry = listed.addObject()
                    .put("name", definition.name())
                    .put("title", definition.title())
                    .put("description", definition.description());
            entry.set("inputSchema", definition.inputSchema());
            entry.putObject("annotations")
                    .put("readOnlyHint", true)
                    .put("destructiveHint", false)
                    .put("openWorldHint", false);
        }
    }

    static boolean isHandshake(JsonNode message) {
        return message.path("method").asText().equals("initialize") && message.has("id");
    }

    static boolean expectsAnswer(JsonNode body) {
        return body.isArray()
                ? body.valueStream().anyMatch(Dispatcher::expectsAnswer)
                : body.has("method") && body.has("id");
    }

    /**
     * Gives nothing for a notification, a response, or a call that the client has cancelled.
     *
     * @param delivery cancelled when an answer could no longer reach the client
     * @throws RpcError if the body as a whole is not JSON-RPC
     */
    Future<Optional<JsonNode>> dispatch(JsonNode body, Session session, Cancellation delivery) {
        if (!body.isArray()) {
            checkEnvelope(body);
            return dispatchOne(body, session, delivery);
        }
        if (!session.revision.allowsBatches()) {
            throw new RpcError(
                    RpcError.INVALID_REQUEST,
                    "MCP " + session.revision.date() + " has no batches. Send one message at a time.");
        }
        if (body.isEmpty() || body.size() > MAX_BATCH || body.valueStream().anyMatch(Dispatcher::isHandshake)) {
            throw new RpcError(
                    RpcError.INVALID_REQUEST, "A batch holds 1 to " + MAX_BATCH + " messages, and never initialize.");
        }
        body.forEach(Dispatcher::checkEnvelope);
        List<Future<Optional<JsonNode>>> answers = body.valueStream()
                .map(message -> dispatchOne(message, session, delivery))
                .toList();
        return Future.all(answers).map(all -> {
            ArrayNode responses = Json.array();
            answers.forEach(answer -> answer.result().ifPresent(responses::add));
            return responses.isEmpty() ? Optional.empty() : Optional.of(responses);
        });
    }

    private static void checkEnvelope(JsonNode message) {
        if (!"2.0".equals(message.path("jsonrpc").textValue())) {
            throw new RpcError(RpcError.INVALID_REQUEST, "A message must be an object with \"jsonrpc\": \"2.0\".");
        }
        boolean isResponse = !message.has("method") && (message.has("result") || message.has("error"));
        if (!isResponse && !message.path("method").isTextual()) {
            throw new RpcError(RpcError.INVALID_REQUEST, "A request must have a method, as a string.");
        }
        if (!isResponse && message.has("id") && !RpcError.isId(message.get("id"))) {
            throw new RpcError(RpcError.INVALID_REQUEST, "A request's id must be a string or an integer.");
        }
    }

    private Future<Optional<JsonNode>> dispatchOne(JsonNode message, Session session, Cancellation delivery) {
        String method = message.path("method").asText();
        JsonNode params = message.path("params");
        if (!expectsAnswer(message)) {
            Cancellation call =
                    method.equals("notifications/cancelled") ? session.calls.get(params.path("requestId")) : null;
            if (call != null) {
                call.cancel(new Failure(CANCELLED, "The client cancelled the call."));
            }
            return Future.succeededFuture(Optional.empty());
        }
        JsonNode id = message.get("id");
        try {
            if (!params.isObject() && !Json.isAbsent(params)) {
                throw new RpcError(RpcError.INVALID_PARAMS, "params must be an object.");
            }
            return switch (method) {
                case "initialize" -> Future.succeededFuture(response(id, initialize(params, session)));
                case "ping" -> Future.succeededFuture(response(id, Json.object()));
                case "tools/list" -> Future.succeededFuture(response(id, listTools(params)));
                case "tools/call" -> call(id, params, session, delivery);
                default ->
                    throw new RpcError(RpcError.METHOD_NOT_FOUND, "There is no method " + Failure.quote(method) + ".");
            };
        } catch (RpcError error) {
            return Future.succeededFuture(Optional.of(error.response(id)));
        }
    }

    private ObjectNode initialize(JsonNode params, Session session) {
        if (!params.path("protocolVersion").isTextual()) {
            throw new RpcError(RpcError.INVALID_PARAMS, "initialize needs params.protocolVersion, as a string.");
        }
        session.revision =
                Revision.dated(params.path("protocolVersion").asText()).orElse(Revision.LATEST);
        ObjectNode result = Json.object().put("protocolVersion", session.revision.date());
        result.putObject("capabilities").putObject("tools");
        result.putObject("serverInfo").put("name", "hd-mcp").put("version", version);
        return result.put("instructions", instructions);
    }

    private ObjectNode listTools(JsonNode params) {
        if (!params.path("cursor").asText("").isEmpty()) {
            throw new RpcError(RpcError.INVALID_PARAMS, "The tools come in one page, so there is no such cursor.");
        }
        return toolList;
    }

    private Future<Optional<JsonNode>> call(JsonNode id, JsonNode params, Session session, Cancellation delivery) {
        Tool tool = tools.get(params.path("name").asText());
        if (tool == null) {
            throw new RpcError(
                    RpcError.INVALID_PARAMS,
                    "There is no tool " + Failure.quote(params.path("name").asText()) + ". tools/list names them.");
        }
        JsonNode arguments = params.path("arguments");
        Cancellation byClient = new Cancellation();
        session.calls.put(id, byClient);
        Cancellation any = new Cancellation();
        Future<ObjectNode> result = Future.succeededFuture(new Tool.Call(arguments, session.owner, session, any))
                .compose(tool::call);
        for (Cancellation cause : List.of(byClient, session.life, delivery)) {
            result = cause.during(result, any::cancel);
        }
        return result.map(Dispatcher::toolResult)
                .otherwise(Dispatcher::toolError)
                .map(outcome -> {
                    session.calls.remove(id, byClient);
                    return byClient.isCancelled() ? Optional.empty() : response(id, outcome);
                });
    }

    private static ObjectNode toolResult(ObjectNode structured) {
        return withText(structured.toString()).set("structuredContent", structured);
    }

    /** No {@code structuredContent}: some clients validate it even on an error. */
    private static ObjectNode toolError(Throwable cause) {
        return withText(Failure.from(cause).text()).put("isError", true);
    }

    private static ObjectNode withText(String text) {
        ObjectNode result = Json.object();
        result.putArray("content").addObject().put("type", "text").put("text", text);
        return result;
    }

    private static Optional<JsonNode> response(JsonNode id, ObjectNode result) {
        ObjectNode response = Json.object().put("jsonrpc", "2.0");
        response.set("id", id);
        return Optional.of(response.set("result", result));
    }
}
