package io.hdmcp.server.mcp;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.INTERNAL;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.testing.TestJson.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.config.Settings;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.Crypto;
import io.hdmcp.server.mcp.transport.McpRouter;
import io.hdmcp.testing.Routers;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Serves the MCP conformance suite's fixtures, in place of the product's tools, through the real dispatcher and
 * transports. {@code conformance.test.js} starts this server.
 */
public final class FixtureServer implements McpCatalog, ResourceProvider {
    private static final String NAME = "name: {type: 'string'}";
    private static final String OK = "ok: {type: 'boolean'}";
    private static final String DEFAULTS = """
            name: {type: 'string', default: 'John Doe'}, age: {type: 'integer', default: 30}, score: {type: 'number', default: 95.5},
            status: {type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active'}, verified: {type: 'boolean', default: true}""";
    private static final String ENUMS = """
            untitledSingle: {type: 'string', enum: ['option1', 'option2']},
            titledSingle: {type: 'string', oneOf: [{const: 'value1', title: 'One'}, {const: 'value2', title: 'Two'}]},
            legacyEnum: {type: 'string', enum: ['opt1', 'opt2'], enumNames: ['One', 'Two']},
            untitledMulti: {type: 'array', items: {type: 'string', enum: ['option1', 'option2']}},
            titledMulti: {type: 'array', items: {anyOf: [{const: 'value1', title: 'One'}, {const: 'value2', title: 'Two'}]}}""";

    private record Fixture(String name, Function<Tool.Call, Future<ObjectNode>> work) implements Tool {
        @Override
        public Definition definition() {
            return new Definition(name, name, "A fixture.", (ObjectNode) json("{type: 'object', properties: {}}"));
        }

        @Override
        public Future<ObjectNode> call(Call call) {
            return work.apply(call);
        }
    }

    private final Map<String, Task> tasks = new HashMap<>();
    private final Vertx vertx;
    private final List<ListedTool> tools;
    private Consumer<Predicate<Caller>> onChange;

    private FixtureServer(Vertx vertx) {
        this.vertx = vertx;
        tools = Stream.of(
                        new Fixture("greet", call -> done()),
                        new Fixture(
                                "slow_compute",
                                call -> asTask(
                                        call, call.arguments().path("seconds").asInt(), null)),
                        new Fixture("failing_job", call -> asTask(call, 1, new Failure(REFUSED, "As it should."))),
                        new Fixture(
                                "protocol_error_job", call -> asTask(call, 1, new Failure(INTERNAL, "As it should."))),
                        new Fixture("confirm_delete", call -> asTask(call, 1, null)),
                        new Fixture(
                                "test_tool_with_task",
                                call -> asking("", NAME, "user_name")
                                        .call(call)
                                        .compose(answered -> asTask(call, 1, null))),
                        new Fixture(
                                "test_trigger_tool_change",
                                call -> done().onSuccess(now -> onChange.accept(everyone -> true))),
                        new Fixture("test_simple_text", call -> done()),
                        new Fixture("test_logging_tool", call -> done()),
                        new Fixture(
                                "test_error_handling",
                                call -> Future.failedFuture(new Failure(REFUSED, "As it should."))),
                        new Fixture("test_tool_with_progress", call -> {
                            Future<?> steps = Future.succeededFuture();
                            for (int done : List.of(0, 50, 100)) {
                                steps = steps.onSuccess(
                                                before -> call.progress().report(done, 100, "working"))
                                        .compose(reported -> vertx.timer(50));
                            }
                            return steps.compose(all -> done());
                        }),
                        asking("test_elicitation", "username: {type: 'string'}, email: {type: 'string'}", "user"),
                        asking("test_elicitation_sep1034_defaults", DEFAULTS, "form"),
                        asking("test_elicitation_sep1330_enums", ENUMS, "form"),
                        asking("test_streaming_elicitation", NAME, "user_name"),
                        asking("test_input_required_result_elicitation", NAME, "user_name"),
                        asking("test_input_required_result_request_state", OK, "confirm"),
                        asking("test_input_required_result_tampered_state", OK, "confirm"),
                        asking("test_input_required_result_multi_round", NAME, "step1", "step2"))
                .map(ListedTool::of)
                .toList();
    }

    /**
     * Turns the call into a task if the client supports tasks. The task fails with {@code failure}, or returns the
     * call's elicitation replies if {@code failure} is null. Each of its {@code seconds} lasts only 100 ms.
     */
    private Future<ObjectNode> asTask(Tool.Call call, int seconds, Failure failure) {
        if (!call.extensions().hasTasks()) {
            return done();
        }
        Task task = new Task(Crypto.randomHex(), Instant.now(), Instant.now(), "Working.", null, null);
        tasks.put(task.id(), task);
        ObjectNode result =
                failure == null ? Json.object().put("replies", call.replies().toString()) : null;
        vertx.setTimer(1 + seconds * 100L, due -> end(task.id(), result, failure));
        throw new Task.Started(task);
    }

    private void end(String id, ObjectNode result, Failure failure) {
        tasks.computeIfPresent(
                id,
                (same, task) -> task.result() == null && task.failure() == null
                        ? new Task(id, task.createdAt(), Instant.now(), "", result, failure)
                        : task);
    }

    @Override
    public Future<Optional<Task>> task(String id, Caller caller, boolean cancel) {
        if (cancel) {
            end(id, null, new Failure(CANCELLED, "As it should."));
        }
        return Future.succeededFuture(Optional.ofNullable(tasks.get(id)));
    }

    @Override
    public String instructions(Caller caller) {
        return "Fixtures.";
    }

    @Override
    public List<ListedTool> tools(Caller caller) {
        return tools;
    }

    @Override
    public ResourceProvider resources() {
        return this;
    }

    @Override
    public boolean addToolListListener(Consumer<Predicate<Caller>> endpoint) {
        onChange = endpoint;
        return true;
    }

    @Override
    public List<Prompt> prompts(Caller caller) {
        return List.of(
                new Prompt("test_simple_prompt", "Simple", "A fixture.", List.of(), "A simple prompt."),
                new Prompt(
                        "test_prompt_with_arguments",
                        "Arguments",
                        "A fixture.",
                        List.of(
                                new Prompt.Argument("arg1", "First", null),
                                new Prompt.Argument("arg2", "Second", null)),
                        "arg1='{arg1}', arg2='{arg2}'"));
    }

    public static void main(String[] arguments) {
        Vertx vertx = Vertx.vertx();
        McpRouter router = Routers.mcp(vertx, Settings.from(Map.of()), "fixtures", new FixtureServer(vertx));
        vertx.deployVerticle(router).await();
        System.err.println("Ready. MCP at http://127.0.0.1:" + router.port());
    }

    private static Future<ObjectNode> done() {
        return Future.succeededFuture(Json.object().put("done", true));
    }

    /** Returns a tool that elicits the same form once under each key, in order. */
    private static Tool asking(String name, String properties, String... keys) {
        return new Fixture(name, call -> {
            for (String key : keys) {
                if (!call.replies().containsKey(key)) {
                    throw call.canElicit()
                            ? new ElicitationRequired(
                                    key, call.arguments().path("message").asText("Please answer."), (ObjectNode)
                                            json("{type: 'object', properties: {" + properties + "}}"))
                            : new Failure(REFUSED, "Nobody can be asked.");
                }
            }
            return Future.succeededFuture(
                    Json.object().put("state-ok", call.replies().toString()));
        });
    }

    @Override
    public Future<List<Entry>> list(Caller caller, Cancellation cancellation) {
        return Future.succeededFuture(List.of(new Entry("test://static-text", "Text", "A fixture.", "text/plain")));
    }

    @Override
    public List<Entry> templates() {
        return List.of(new Entry("test://template/{id}/data", "Template", "A fixture.", "text/plain"));
    }

    @Override
    public Future<Optional<Content>> read(String uri, Caller caller, Cancellation cancellation) {
        return Future.succeededFuture(Optional.of(new Content("text/plain", "This is " + uri))
                .filter(content -> uri.matches("test://(static-text|template/\\w+/data)")));
    }
}
