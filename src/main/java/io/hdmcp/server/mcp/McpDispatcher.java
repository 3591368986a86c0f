package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.HmacSigner;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.server.cluster.ReplicaClient;
import io.vertx.core.Future;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Answers JSON-RPC messages for every MCP revision and every transport. */
public final class McpDispatcher {
    private static final int MAX_BATCH = 100;

    public final ToolListSubscribers subscribers;

    private final ObjectNode serverInfo;
    private final McpCatalog catalog;
    private final ToolHandler tools;
    private final TaskHandler tasks;
    private final ResourceAndPromptHandler resourcesAndPrompts;

    public McpDispatcher(String version, McpCatalog catalog, HmacSigner signer, @Nullable ReplicaClient replicaClient) {
        this.serverInfo = Json.object().put("name", "hd-mcp").put("version", version);
        this.catalog = catalog;
        this.tools = new ToolHandler(catalog, new RequestStateCodec(signer, Clock.systemUTC()), replicaClient);
        this.tasks = new TaskHandler(catalog, replicaClient);
        this.resourcesAndPrompts = new ResourceAndPromptHandler(catalog);
        this.subscribers = new ToolListSubscribers(catalog);
    }

    /**
     * Handles a message or a batch, and returns the response. The result is empty for a notification, a response, or a
     * request that the client has cancelled.
     *
     * @throws JsonRpcError if the body as a whole is not valid JSON-RPC
     */
    public Future<Optional<JsonNode>> dispatch(JsonNode body, TransportContext transport) {
        if (!body.isArray()) {
            JsonRpc.checkEnvelope(body);
            return dispatchOne(body, transport);
        }
        McpRevision revision = body.valueStream().anyMatch(StatelessRequests::isStateless)
                ? McpRevision.STATELESS
                : transport.session().revision;
        if (!revision.allowsBatches()) {
            throw new JsonRpcError(
                    JsonRpcError.INVALID_REQUEST,
                    "MCP " + revision.date + " does not allow JSON-RPC batches. Send one message at a time.");
        }
        if (body.isEmpty() || body.size() > MAX_BATCH || body.valueStream().anyMatch(JsonRpc::isInitialize)) {
            throw new JsonRpcError(
                    JsonRpcError.INVALID_REQUEST,
                    "A batch must hold 1 to " + MAX_BATCH + " messages, and must not include initialize.");
        }
        body.forEach(JsonRpc::checkEnvelope);
        List<Future<Optional<JsonNode>>> answers = body.valueStream()
                .map(message -> dispatchOne(message, transport))
                .toList();
        return Future.all(answers).map(all -> {
            ArrayNode responses = Json.array();
            answers.forEach(answer -> answer.result().ifPresent(responses::add));
            return responses.isEmpty() ? Optional.empty() : Optional.of(responses);
        });
    }

    private Future<Optional<JsonNode>> dispatchOne(JsonNode message, TransportContext transport) {
        if (JsonRpc.expectsResponse(message)) {
            try {
                return answer(message, transport);
            } catch (JsonRpcError | Failure refused) {
                return Future.succeededFuture(
                        Optional.of(JsonRpcError.from(refused).response(message.path("id"))));
            }
        }
        if (JsonRpc.isResponse(message)) {
            transport.session().handleResponse(message);
        } else if (message.path("method").asText().equals("notifications/cancelled")) {
            transport.session().cancel(message.at("/params/requestId"));
        }
        return Future.succeededFuture(Optional.empty());
    }

    private Future<Optional<JsonNode>> answer(JsonNode request, TransportContext transport) {
        String method = request.path("method").asText();
        JsonNode id = request.path("id");
        JsonNode params = request.path("params");
        if (!params.isObject() && !Json.isAbsent(params)) {
            throw new JsonRpcError(JsonRpcError.INVALID_PARAMS, "params must be an object.");
        }
        if (method.endsWith("/list") && !params.path("cursor").asText("").isEmpty()) {
            throw new JsonRpcError(
                    JsonRpcError.INVALID_PARAMS,
                    "Lists are not paginated, so there is no such cursor. Leave the cursor out.");
        }
        boolean stateless = StatelessRequests.isStateless(request);
        McpSession client =
                stateless ? StatelessRequests.sessionFor(request, transport.session().owner) : transport.session();
        UnaryOperator<ObjectNode> complete =
                result -> stateless ? StatelessRequests.decorateResult(method, result, serverInfo) : result;
        Function<Cancellation, Future<ObjectNode>> work = switch (method) {
            case "tools/call" -> cancellation -> tools.call(params, client, transport, cancellation);
            case "tasks/get", "tasks/update", "tasks/cancel" ->
                cancellation -> tasks.answer(method, params, client, cancellation);
            case "resources/list" -> cancellation -> resourcesAndPrompts.listResources(client, cancellation);
            case "resources/read" -> cancellation -> resourcesAndPrompts.readResource(params, client, cancellation);
            case ToolListSubscribers.LISTEN_METHOD ->
                stateless ? cancellation -> listen(request, transport, cancellation) : null;
            default -> null;
        };
        return work == null
                ? Future.succeededFuture(
                        Optional.of(JsonRpc.response(id, complete.apply(answerImmediately(method, params, client)))))
                : transport.session().run(id, transport.disconnection(), work.andThen(result -> result.map(complete)));
    }

    /** A subscription never ends by itself, so it must end when the client can no longer cancel it. */
    private Future<ObjectNode> listen(JsonNode request, TransportContext transport, Cancellation cancellation) {
        McpSession session = transport.session();
        return session.clientInput.onCancelDuring(
                subscribers.subscribe(request, session.owner, transport.sender(), cancellation), cancellation::cancel);
    }

    private ObjectNode answerImmediately(String method, JsonNode params, McpSession client) {
        boolean stateless = client.revision == McpRevision.STATELESS;
        ObjectNode result = switch (method) {
            case "initialize" -> stateless ? null : initialize(params, client);
            case "ping" -> stateless ? null : Json.object();
            case "server/discover" ->
                stateless
                        ? capabilitiesAndInstructions(client).set("supportedVersions", Json.array(McpRevision.dates()))
                        : null;
            case "tools/list" -> tools.list(client.owner);
            case "resources/templates/list" -> resourcesAndPrompts.listTemplates();
            case "prompts/list" -> resourcesAndPrompts.listPrompts(client.owner);
            case "prompts/get" -> resourcesAndPrompts.prompt(params, client.owner);
            default -> null;
        };
        if (result == null) {
            throw new JsonRpcError(
                    JsonRpcError.METHOD_NOT_FOUND,
                    "The method " + Failure.quote(method) + " is not supported here in MCP " + client.revision.date
                            + ".");
        }
        return result;
    }

    private ObjectNode initialize(JsonNode params, McpSession session) {
        if (!params.path("protocolVersion").isTextual()) {
            throw new JsonRpcError(
                    JsonRpcError.INVALID_PARAMS, "initialize needs params.protocolVersion, as a string.");
        }
        session.initialize(
                McpRevision.findHandshakeRevision(params.path("protocolVersion").asText())
                        .orElse(McpRevision.LATEST_WITH_HANDSHAKE),
                params.path("capabilities"));
        return capabilitiesAndInstructions(session)
                .put("protocolVersion", session.revision.date)
                .set("serverInfo", serverInfo);
    }

    private ObjectNode capabilitiesAndInstructions(McpSession client) {
        ObjectNode result = Json.object();
        ObjectNode capabilities = result.putObject("capabilities");
        capabilities.putObject("tools").put("listChanged", subscribers.toolsCanChange);
        List.of("resources", "prompts").forEach(capabilities::putObject);
        capabilities.set("extensions", new ClientExtensions(client.revision == McpRevision.STATELESS, true).toJson());
        return result.put("instructions", catalog.instructions(client.owner));
    }
}
