package io.hdmcp.server.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.LogLines;
import io.hdmcp.testing.McpClient;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class RefusalLogTest {
    @Test
    void aRefusalOnEitherPortIsLoggedWithoutItsQueryString() throws Exception {
        try (RunningService service = RunningService.withFlows();
                LogLines written = new LogLines()) {
            // Refusals are logged at a limited rate, and earlier tests may have used up the current period's quota.
            await().pollInterval(Duration.ofMillis(500)).untilAsserted(() -> {
                new McpClient(service.mcpUrl().resolve("/mcp?sessionId=swordfish"), null)
                        .post("{}", "Origin", "https://evil.test");
                new McpClient(service.streamUrl().resolve("/v1/query"), null).post("{");
                assertThat(written.lines)
                        .anyMatch(line -> line.startsWith("Refused 'POST /mcp' from 127.0.0.1 with 403"))
                        .anyMatch(line -> line.startsWith("Refused 'POST /v1/query' from 127.0.0.1 with 400"))
                        .noneMatch(line -> line.contains("swordfish"));
            });
        }
    }

    @Test
    void aFloodIsCountedAndNotWritten() {
        RefusalLog log = new RefusalLog();
        try (LogLines written = new LogLines()) {
            for (int i = 0; i < 1000; i++) {
                log.record(i, () -> "flood");
            }
            log.record(Duration.ofSeconds(10).toNanos(), () -> "later");

            assertThat(written.lines).filteredOn("flood"::equals).hasSize(20);
            assertThat(written.lines)
                    .containsSubsequence("980 more requests were refused after those that were last logged", "later");
        }
    }
}
