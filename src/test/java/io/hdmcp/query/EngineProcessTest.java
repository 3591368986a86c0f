package io.hdmcp.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.EngineProcesses;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Tests statements that overload a real engine process, and what happens to other callers' statements. */
@EnabledOnOs(OS.LINUX)
class EngineProcessTest {
    private static final String COUNT = "SELECT count(*) FROM flows";
    private static final String RUNAWAY = "SELECT len(range(2000000000 + bytes)), now() FROM flows";
    /** A query that spends minutes inside one function call, where DuckDB cannot interrupt it. */
    private static final String UNSTOPPABLE =
            "SELECT levenshtein(repeat('a', 500000 + bytes % 2), repeat('b', 500000)) FROM flows";
    /** A query that runs for seconds, and streams its first rows long before it ends. */
    private static final String SLOW =
            "SELECT range FROM range(200000000) WHERE range < 3 OR hash(range) = hash(199999999)";

    private static final String SLOW_ROWS = "[[0], [1], [2], [199999999]]";

    @AutoClose
    private RunningService service;

    private McpClient bystander;
    private String heldFetch;

    @BeforeEach
    void start() throws Exception {
        service = RunningService.withFlows(
                RunningService.KILLABLE_ENGINE, "HD_MCP_MEMORY=200MB", "HD_MCP_METRICS_PORT=0");
        bystander = service.session();
        heldFetch = bystander.execute(COUNT).fetchId();
    }

    private static ProcessHandle sharedProcess() {
        return EngineProcesses.of(ProcessHandle.current()).stream()
                .filter(engine -> EngineProcesses.commandLineOf(engine).contains("TieredStopAtLevel=4"))
                .findFirst()
                .orElseThrow();
    }

    private CompletableFuture<ToolResult> startSlowQuery() {
        CompletableFuture<ToolResult> slow = bystander.callAsync("execute_raw_sql_query", SLOW, heldFetch);
        await().until(EngineProcesses::isEvaluating);
        return slow;
    }

    private double restarts(String reason) throws Exception {
        return Double.parseDouble(service.metrics()
                .replaceFirst("(?s).*hdmcp_engine_restarts_total\\{reason=\"" + reason + "\"} (\\S+).*", "$1"));
    }

    @Test
    void aRunawayIsBlamedAndTheQueryBesideItRunsAgain() throws Exception {
        CompletableFuture<ToolResult> slow = startSlowQuery();

        service.session().execute(RUNAWAY).failsWith("TOO_LARGE", "HD_MCP_MEMORY", "alone");

        slow.get().hasRows(SLOW_ROWS);
        bystander.followUp(COUNT, heldFetch).hasRows("[[108]]");
        assertThat(restarts("memory")).isGreaterThanOrEqualTo(1);
        assertThat(bystander.callAsync("hd_doctor", null, "").get().text())
                .containsPattern("Restarts since then: [1-9] \\(memory");
    }

    @Test
    void aRepeatedStatementAndThenARepeatingCallerLeaveTheSharedProcessAlone() throws Exception {
        McpClient offender = service.session();
        offender.execute(RUNAWAY).failsWith("TOO_LARGE");
        bystander.followUp(COUNT, heldFetch).hasRows("[[108]]");
        ProcessHandle afterOne = sharedProcess();
        service.session().execute(RUNAWAY).failsWith("TOO_LARGE");
        assertThat(sharedProcess()).isEqualTo(afterOne);

        offender.execute("SELECT " + "CASE ".repeat(40) + "1" + " WHEN 1 THEN 1 WHEN 2 THEN 2 END".repeat(40))
                .failsWith("TOO_LARGE");
        bystander.followUp(COUNT, heldFetch).hasRows("[[108]]");
        ProcessHandle afterTwo = sharedProcess();
        offender.execute("SELECT length(repeat('x', 1500000000))").failsWith("TOO_LARGE");
        offender.execute(COUNT).hasRows("[[108]]");
        assertThat(sharedProcess()).isEqualTo(afterTwo);
    }

    @Test
    void aStatementThatIgnoresItsCancelIsKilled() throws Exception {
        McpClient offender = service.session();
        String id = offender.callAsync("submit_hd_query", UNSTOPPABLE, "").get().queryId();
        await().until(EngineProcesses::isEvaluating);
        CompletableFuture<ToolResult> slow = bystander.callAsync("execute_raw_sql_query", SLOW, heldFetch);
        ProcessHandle stuck = sharedProcess();

        offender.call("cancel_hd_query", id).has("state: 'cancelled'");

        stuck.onExit().get();
        slow.get().hasRows(SLOW_ROWS);
        await().until(() -> restarts("ignored_cancel") == 1);
    }

    @Test
    void aCrashLosesNothingUnlessTheStatementCrashesAloneToo() throws Exception {
        CompletableFuture<ToolResult> slow = startSlowQuery();
        crash(sharedProcess());
        slow.get().hasRows(SLOW_ROWS);
        assertThat(restarts("crash")).isEqualTo(1);

        CompletableFuture<ToolResult> endless = service.session().callAsync("execute_hd_query", UNSTOPPABLE, "");
        for (int i = 0; i < 2; i++) {
            await().until(EngineProcesses::isEvaluating);
            EngineProcesses.of(ProcessHandle.current()).stream()
                    .filter(EngineProcesses::hasBusyWorker)
                    .forEach(EngineProcessTest::crash);
        }
        endless.get().failsWith("INTERNAL", "crashed while it ran this query alone");
        bystander.followUp(COUNT, heldFetch).hasRows("[[108]]");
    }

    private static void crash(ProcessHandle engine) {
        assertThatCode(() -> new ProcessBuilder("sh", "-c", "kill -ABRT " + engine.pid())
                        .start()
                        .waitFor())
                .doesNotThrowAnyException();
        engine.onExit().join();
    }

    @Test
    void aProcessThatIsKilledWhileItStartsIsReplacedToo() throws Exception {
        crash(sharedProcess());
        ProcessHandle starting =
                await().ignoreExceptions().until(EngineProcessTest::sharedProcess, ProcessHandle::isAlive);
        CompletableFuture<ToolResult> waiting = bystander.callAsync("execute_raw_sql_query", COUNT, heldFetch);
        starting.destroyForcibly();

        waiting.get().hasRows("[[108]]");
        bystander.followUp(COUNT, heldFetch).hasRows("[[108]]");
    }

    @Test
    void anEndlessSuspectDoesNotKeepAnotherWaiting() throws Exception {
        service.session()
                .callAsync("submit_hd_query", "SELECT sum(hash(range)) FROM range(1000000000000000)", "")
                .get();
        await().until(EngineProcesses::isEvaluating);
        crash(sharedProcess());
        await().until(EngineProcesses::isEvaluating);

        // In the first round, the endless query occupies the solo process. In the second, it is entitled to run there
        // for longer. The slow query must finish both times.
        for (int round = 0; round < 2; round++) {
            CompletableFuture<ToolResult> slow = bystander.callAsync("execute_raw_sql_query", SLOW, heldFetch);
            await().until(() -> EngineProcesses.hasBusyWorker(sharedProcess())
                    && bystander.call("hd_query_log", "").text().contains("evaluating"));
            crash(sharedProcess());
            slow.get().hasRows(SLOW_ROWS);
        }
    }

    /** The list cannot spill to disk, so while it grows it leaves DuckDB no memory for the grouping. */
    @Test
    void aGroupingIsNotBlamedForTheMemoryThatAnotherQueryHolds() throws Exception {
        McpClient heavy = service.session();
        String grouping = "SELECT count(*) FROM (SELECT hash(range), count(*) FROM range(1500000) GROUP BY 1)";
        for (int i = 0; i < 2; i++) {
            CompletableFuture<ToolResult> hog = heavy.callAsync(
                    "execute_hd_query", "SELECT " + i + ", len(list(range)) FROM range(1000000000)", "");
            do {
                bystander.followUp(grouping, heldFetch).hasRows("[[1500000]]");
            } while (!hog.isDone());
            hog.get().failsWith("TOO_LARGE");
        }
    }
}
