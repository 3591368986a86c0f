package io.hdmcp.localhd.demo;

import static io.hdmcp.cli.RunningService.NOW;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.testing.McpClient;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What the demo promises can be found in it, by SQL that does not know the answer. */
class DemoTest {
    @AutoClose
    private static RunningService service;

    private static McpClient day;

    @BeforeAll
    static void fetchTheDay() throws Exception {
        service = RunningService.withDatasets(List.of(VersionedDataset.of(new DemoFlows(RunningService.CLOCK))));
        day = service.session();
        day.execute("SELECT count(*) FROM flows", "last_seconds: 86400").value();
    }

    @Test
    void itSpansADayOfBothFamiliesUpToThePresentSecond() throws Exception {
        day.followUp(
                        "SELECT floor(epoch(min(ts)))::BIGINT, floor(epoch(max(ts)))::BIGINT, count(DISTINCT src <<= '0.0.0.0/0') FROM flows")
                .hasRows("[[%d, %d, 2]]".formatted(NOW - 86_400, NOW - 1));
    }

    @Test
    void anyWindowIsTheSameEachTime() throws Exception {
        String digest =
                "SELECT count(*), sum(hash(ts, src, dst, bytes)) FROM flows WHERE ts >= '2026-01-01 00:00:07' AND ts < '2026-01-01 00:03:11'";
        JsonNode fromTheDay = day.followUp(digest).value().get("rows");
        assertThat(fromTheDay.at("/0/0").asInt()).isGreaterThan(1000);
        service.client()
                .execute(digest, "start_time: '2026-01-01 00:00:07', end_time: '2026-01-01 00:03:11'")
                .hasRows(fromTheDay.toString());
    }

    @Test
    void thereIsAScan() throws Exception {
        day.followUp(
                        "SELECT src, dst_port, count(DISTINCT dst) AS targets FROM flows WHERE tcp_flags = 2 GROUP BY ALL HAVING targets > 100")
                .hasRows("[['198.51.100.7', 22, 960]]");
    }

    @Test
    void thereIsABeacon() throws Exception {
        day.followUp("""
                        SELECT src, dst, round(avg(gap)) FROM (
                          SELECT src, dst, epoch(ts - lag(ts) OVER (PARTITION BY src, dst ORDER BY ts)) AS gap FROM flows)
                        GROUP BY ALL HAVING count(gap) > 200 AND stddev(gap) < 1""").hasRows("[['10.0.1.77', '192.0.2.44', 60.0]]");
    }

    @Test
    void thereIsAnExfiltration() throws Exception {
        day.followUp(
                        "SELECT src, dst FROM flows WHERE src <<= '10.0.0.0/8' AND NOT dst <<= '10.0.0.0/8' GROUP BY ALL HAVING sum(bytes) > 1e8")
                .hasRows("[['10.0.2.15', '203.0.113.9']]");
    }
}
