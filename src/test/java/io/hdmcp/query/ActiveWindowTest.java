package io.hdmcp.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Windows over records that have a duration. */
class ActiveWindowTest {
    private static final long START = RunningService.START - 86_400;

    @TempDir
    private Path folder;

    private record Span(long start, long end) {}

    /** Each parameter is the template of a log line, which takes a start, an end and a duration. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'ts':%1$d,'conn_state':'SF','duration':%3$d.0,'orig_pkts':1}",
                "{'ts':%1$d,'end_time':%2$d}",
                "{'timestamp':%2$d,'flow_id':1,'event_type':'flow','flow':{'start':%1$d,'end':%2$d,'pkts_toserver':1}}"
            })
    void seededWindowsOverRotatedFilesHoldExactlyTheirRecords(String line) throws Exception {
        Random random = new Random(3);
        List<Span> spans = new ArrayList<>();
        for (int hour = 0; hour < 8; hour++) {
            StringBuilder log = new StringBuilder();
            for (int i = 0; i < 30; i++) {
                long start = START + hour * 3600L + random.nextInt(60) * 60L;
                long seconds = random.nextInt(random.nextInt(20) == 0 ? 240 : 3) * 60L;
                spans.add(new Span(start, start + seconds));
                log.append(line.replace('\'', '"').formatted(start, start + seconds, seconds))
                        .append('\n');
            }
            ServedFiles.writeOldFile(
                    folder.resolve("logs/conn." + hour + ".json"),
                    log.toString().getBytes(UTF_8));
        }
        String sql = "SELECT count(*) FROM " + (line.contains("end_time") ? "d" : "d_flows");
        try (ServedFiles served =
                new ServedFiles(folder.resolve("logs"), ReadOptions.DEFAULTS, folder.resolve("cache"))) {
            for (int i = 0; i < 20; i++) {
                long from = START + random.nextInt(600) * 60L;
                long to = from + (1 + random.nextInt(150)) * 60L;
                long begun = spans.stream()
                        .filter(span -> span.start >= from && span.start < to)
                        .count();
                long open = spans.stream()
                        .filter(span -> span.start < from && span.end >= from)
                        .count();
                String window = "start_time: " + from + ", end_time: " + to;
                ToolResult byStart = served.client().execute(sql, window).hasRows("[[" + begun + "]]");
                assertThat(byStart.notes().contains(open == 0 ? "At least" : "At least " + open + " record"))
                        .as(byStart.notes())
                        .isEqualTo(open > 0);
                ToolResult active = served.client()
                        .execute(sql, window + ", window_by: 'active'")
                        .has("window_by: 'active'");
                active.hasRows("[[" + (begun + open) + "]]");
                assertThat(active.value().at("/fetched/0/records").asLong()).isEqualTo(begun + open);
                served.client().followUp(sql, active.fetchId()).hasRows("[[" + (begun + open) + "]]");
            }
        }
    }

    @Test
    void conditionsOnTimeAreStillHeldAgainstAnActiveWindow() throws Exception {
        Path file = ServedFiles.writeOldFile(
                folder.resolve("f.csv"), "ts,end_ts\n2025-12-31T23:00:00Z,2026-01-01T00:30:00Z\n".getBytes(UTF_8));
        try (ServedFiles served = new ServedFiles(file, ReadOptions.DEFAULTS, folder.resolve("cache"))) {
            McpClient client = served.client();
            String window = "start_time: '2026-01-01T00:00:00Z', window_by: 'active'";
            client.execute("SELECT count(*) FROM d WHERE ts < window_start()", window)
                    .hasRows("[[1]]");
            client.execute("SELECT count(*) FROM d WHERE ts > '2025-12-31'", window)
                    .failsWith("NOT_FETCHED");
            assertThat(client.execute("SELECT count(*) FROM d WHERE end_ts > '2025-12-31'", window)
                            .notes())
                    .contains("A condition on end_ts could not be checked");
            client.execute("FROM d", "window_by: 'end'").failsWith("INVALID_ARGUMENT", "start or active");
        }
    }

    @Test
    void hdRefusesToLookBackAndSaysWhenThereIsNoEnd() throws Exception {
        Path file = ServedFiles.writeOldFile(
                folder.resolve("long.csv"), "ts,end_ts\n2025-12-31T23:00:00Z,2026-01-01T00:30:00Z\n".getBytes(UTF_8));
        try (RunningService service = RunningService.withDatasets(List.of(
                RunningService.load("lasting", file), RunningService.load("flows", RunningService.flowsFile())))) {
            String window = "start_time: '2026-01-01T00:09:59Z', window_by: 'active'";
            service.client().execute("FROM lasting", window).failsWith("REFUSED", "earlier start_time");
            assertThat(service.client()
                            .execute("SELECT count(*) FROM flows", window)
                            .hasRows("[[3]]")
                            .notes())
                    .contains("has no end time");
        }
    }
}
