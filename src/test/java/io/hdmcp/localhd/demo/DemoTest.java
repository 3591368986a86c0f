package io.hdmcp.localhd.demo;

import static io.hdmcp.cli.RunningService.NOW;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Checks the demo's records, and the answers that the manual shows for them. */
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

    @TestFactory
    Stream<DynamicTest> theWorkedInvestigationGivesTheAnswersThatItShows() throws Exception {
        String page = Files.readString(Path.of("docs/demo.md"));
        List<MatchResult> steps = Pattern.compile("```sql\n([^`]+)```\n\n```text\n([^`]+)```")
                .matcher(page)
                .results()
                .toList();
        assertThat(steps).isNotEmpty().hasSize(page.split("```sql", -1).length - 1);
        return steps.stream()
                .map(step -> DynamicTest.dynamicTest(
                        step.group(1), () -> assertShows(day.followUp(step.group(1)), step.group(2))));
    }

    @Test
    void theReadmesQuestionGivesTheAnswerThatItShows() throws Exception {
        Matcher example = Pattern.compile("query --demo --last 1h \"([^\"]+)\"\n([^(]+)")
                .matcher(Files.readString(Path.of("README.md")));
        assertThat(example.find()).isTrue();
        assertShows(service.client().execute(example.group(1), "last_seconds: 3600"), example.group(2));
    }

    /** {@code table} is in the format of the query command: a header, a line of dashes, and the rows. */
    private static void assertShows(ToolResult result, String table) {
        List<List<String>> lines =
                table.lines().map(line -> List.of(line.strip().split(" {2,}"))).toList();
        assertThat(result.value().get("columns").findValuesAsText("name")).isEqualTo(lines.get(0));
        assertThat(result.value()
                        .get("rows")
                        .valueStream()
                        .map(row -> row.valueStream().map(JsonNode::asText).toList()))
                .containsExactlyElementsOf(lines.subList(2, lines.size()));
    }
}
