package io.hdmcp.server.mcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.ToolResult;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TasksTest {
    private static final Duration TASK_DELAY = Duration.ofSeconds(10);
    private static final String COUNT = "sql_query: 'SELECT count(*) FROM events'";
    private static final String WINDOW = ", start_time: " + RunningService.START;

    private final ManualTimers timers = new ManualTimers();

    /** The Proxy sends no record until the test completes this future. */
    private final CompletableFuture<Void> release = new CompletableFuture<>();

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(120);

    @AutoClose
    private final RunningService service = RunningService.withConnectorList(
            "proxies: {prod: {url: '" + proxy.url() + "', full_scan: ask}}", timers, "HD_MCP_STALL_TIMEOUT=60m");

    private final McpClient client = service.client();

    TasksTest() throws Exception {
        proxy.onSelect = select -> {
            var unused = release.thenRun(() -> select.later(() -> select.deliverAll(1)));
            return select.streams(1);
        };
    }

    /** Calls a tool, advances the clock until the call becomes a task, and returns the task's id. */
    private String startTask(String tool, String arguments) throws Exception {
        int selects = proxy.selects().size();
        CompletableFuture<JsonNode> call =
                client.askWithTasks("tools/call", "name: '" + tool + "', arguments: {" + arguments + "}");
        await().until(() -> proxy.selects().size() > selects);
        timers.advance(TASK_DELAY);
        JsonNode task = call.get().get("result");
        assertThat(task.get("resultType").asText() + " " + task.get("status").asText())
                .isEqualTo("task working");
        return task.get("taskId").toString();
    }

    private JsonNode get(String taskId) throws Exception {
        return client.askWithTasks("tasks/get", "taskId: " + taskId).get().get("result");
    }

    private JsonNode awaitStatus(String taskId, String status) throws Exception {
        await().untilAsserted(
                        () -> assertThat(get(taskId).get("status").asText()).isEqualTo(status));
        return get(taskId);
    }

    private ToolResult resultOf(String taskId) throws Exception {
        return new ToolResult(awaitStatus(taskId, "completed").get("result"));
    }

    @Test
    void aSlowCallOutlastsTheTimeoutAsABackgroundQuery() throws Exception {
        String taskId = startTask("execute_hd_query", COUNT + WINDOW);
        timers.advance(Duration.ofMinutes(2));
        assertThat(get(taskId).get("statusMessage").asText()).contains("fetching");
        release.complete(null);

        ToolResult result = resultOf(taskId).hasRows("[[120]]");
        assertThat(get(taskId).get("ttlMs").asInt()).isEqualTo(3_600_000);
        assertThat(client.call("hd_query_status", "query_id: " + taskId).value().get("result"))
                .isEqualTo(result.value());
        assertThat(proxy.selects()).hasSize(1);

        timers.advance(Duration.ofMinutes(61));
        await().until(() -> client.askWithTasks("tasks/get", "taskId: " + taskId)
                        .get()
                        .at("/error/code")
                        .asInt()
                == -32602);
    }

    @Test
    void chartsExportsAndAnalysesBecomeTasksToo() throws Exception {
        String chart = startTask("chart_hd_query", "sql_query: 'FROM events'" + WINDOW);
        String export = startTask("export_hd_query", "sql_query: 'FROM events'" + WINDOW);
        String analysis = startTask("explain_hd_query", COUNT + WINDOW + ", analyze: true");
        release.complete(null);

        assertThat(resultOf(chart).has("row_count: 50").result().at("/_meta/io.hdmcp~1rows"))
                .hasSize(120);
        assertThat(client.call("hd_query_status", "query_id: " + chart).text()).doesNotContain("_meta");
        assertThat(client.download(resultOf(export).value().get("url").asText()).body())
                .hasLineCount(121);
        assertThat(resultOf(analysis).value().has("evaluate_ms")).isTrue();
    }

    @Test
    void aTaskEndsInItsErrorOrIsCancelled() throws Exception {
        String cancelled = startTask("execute_hd_query", COUNT + WINDOW);
        assertThat(client.askWithTasks("tasks/cancel", "taskId: " + cancelled)
                        .get()
                        .at("/result/resultType")
                        .asText())
                .isEqualTo("complete");
        awaitStatus(cancelled, "cancelled");

        String endless = startTask("execute_hd_query", COUNT + WINDOW);
        timers.advance(Duration.ofMinutes(15));
        resultOf(endless).failsWith("TIMEOUT", "15m");
    }

    @Test
    void aQuickCallAndAQuestionAreNoTasks() throws Exception {
        release.complete(null);
        String call = "name: 'execute_hd_query', arguments: {" + COUNT + "%s}";
        ToolResult quick = new ToolResult(client.askWithTasks("tools/call", call.formatted(WINDOW))
                        .get()
                        .get("result"))
                .hasRows("[[120]]");
        assertThat(client.askWithTasks("tasks/get", "taskId: " + quick.value().get("query_id"))
                        .get()
                        .at("/error/code")
                        .asInt())
                .isEqualTo(-32602);
        assertThat(client.askWithTasks("tools/call", call.formatted(""))
                        .get()
                        .at("/result/resultType")
                        .asText())
                .isEqualTo("input_required");
    }

    @Test
    void aStopWaitsUntilATasksResultIsCollected() throws Exception {
        String taskId = startTask("execute_hd_query", COUNT + WINDOW);
        FutureTask<Void> drained = service.drain();
        assertThatThrownBy(() -> drained.get(300, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
        release.complete(null);
        await().until(() -> get(taskId).get("status").asText().equals("completed"));
        drained.get();
    }

    @Test
    void forOtherClientsATimeoutNamesTheBackgroundQuery() throws Exception {
        CompletableFuture<ToolResult> call = client.executeAsync("FROM events");
        await().until(() -> proxy.selects().size() == 1);
        timers.advance(Duration.ofSeconds(50));
        call.get().failsWith("TIMEOUT", "submit_hd_query");
    }
}
