package io.hdmcp.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.localhd.demo.DemoFlows;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.testing.TestJson;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadCommandTest {
    @AutoClose
    private static RunningService service;

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    @TempDir
    private Path folder;

    @BeforeAll
    static void start() throws Exception {
        service = RunningService.withDatasets(List.of(VersionedDataset.of(new DemoFlows(RunningService.CLOCK))));
    }

    private int load(String scenario, String... options) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(
                "load",
                Files.writeString(folder.resolve("s.yaml"), scenario).toString(),
                "--url",
                service.mcpUrl().toString()));
        arguments.addAll(List.of(options));
        return Main.run(Map.of(), new PrintWriter(out), new PrintWriter(err, true), arguments.toArray(String[]::new));
    }

    @ParameterizedTest
    @CsvSource({
        "follow-ups, session",
        "follow-ups, sse",
        "follow-ups, sessionless",
        "follow-ups, stateless",
        "fetches, session",
        "tools-list, sse"
    })
    void theShippedScenariosPass(String name, String transport) throws Exception {
        String scenario = Files.readString(Path.of("conf/load", name + ".yaml")).replaceFirst("warmup: .*", "");
        assertThat(load(
                        scenario,
                        "--transport",
                        transport,
                        "--clients",
                        "3",
                        "--duration",
                        "500ms",
                        "--format",
                        "json"))
                .as(out + " " + err)
                .isZero();
        JsonNode report = TestJson.strictJson(out.toString());
        assertThat(report.get("answered").asInt()).isPositive();
        assertThat(report.at("/latency_ms/p50").asDouble())
                .isPositive()
                .isLessThanOrEqualTo(report.at("/latency_ms/max").asDouble());
    }

    @Test
    void aFixedRateSendsExactlyItsCallsAndErrorsAreCountedByCode() throws Exception {
        assertThat(load("""
                rate: 40
                duration: 1s
                steps:
                  - method: ping
                  - method: nonsense
                  - {tool: execute_hd_query, arguments: {sql_query: 'SELECT ${n}'}, expect: {/rows/0/0: '${client}'}}
                  - {tool: execute_hd_query, arguments: {sql_query: FROM nothing}}
                """)).isEqualTo(1);
        assertThat(out.toString())
                .contains("10 right answers", "RPC -32601: 10,", "WRONG_ANSWER: 10,", "INVALID_SQL: 10,");
    }

    @Test
    void atAFixedRateNoStepOvertakesTheOneThatSavesItsVariable() throws Exception {
        assertThat(load("""
                rate: 500
                duration: 40ms
                steps:
                  - {tool: execute_hd_query, arguments: {sql_query: FROM flows, last_seconds: 60}, save: {id: /fetch_id}}
                  - {tool: execute_raw_sql_query, arguments: {sql_query: SELECT 1, fetch_id: '${id}'}}
                """)).as("%s", out).isZero();
    }

    @Test
    void badOptionsAreWrongUsage() throws Exception {
        assertThat(load("steps: [{method: ping}]", "--header", "Bad Name=x")).isEqualTo(2);
        assertThat(load("steps: [{method: ping}]", "--duration", "999999d")).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            clients: 2                                         | line 1: a scenario needs a list of steps
            steps: [{method: ping, expect: {rows: 1}}]         | JSON pointers
            steps: [{tool: t, arguments: {a: "${fetch}"}}]     | no earlier step saves the variable 'fetch'
            {clients: 0, steps: [{method: ping}]}              | clients must be a whole number
            """)
    void aBadScenarioIsNamed(String scenario, String message) throws Exception {
        assertThat(load(scenario)).isEqualTo(1);
        assertThat(err.toString()).contains(message);
    }
}
