package io.hdmcp.sql;

import static io.hdmcp.testing.TestJson.json;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs the cases in {@code sql/*.txt} through the real tools, each as a fetch and as a follow-up. A case is SQL, then
 * lines that start with {@code columns}, {@code rows} or {@code error}; a blank line ends it.
 */
class SqlCasesTest {
    @AutoClose
    private static RunningService service;

    @BeforeAll
    static void start() throws Exception {
        service = RunningService.withFlows();
    }

    @TestFactory
    Stream<DynamicTest> results() throws Exception {
        return cases("results");
    }

    @TestFactory
    Stream<DynamicTest> addresses() throws Exception {
        return cases("addresses");
    }

    @TestFactory
    Stream<DynamicTest> times() throws Exception {
        return cases("times");
    }

    @TestFactory
    Stream<DynamicTest> guard() throws Exception {
        return cases("guard");
    }

    private static Stream<DynamicTest> cases(String file) throws Exception {
        McpClient client = service.client();
        String fetchId = client.execute("SELECT count(*) FROM flows").fetchId();
        String text = Files.readString(
                Path.of(SqlCasesTest.class.getResource("/sql/" + file + ".txt").toURI()));
        return Arrays.stream(text.replaceAll("(?m)^#.*\n", "").strip().split("\n\n+"))
                .map(each -> {
                    Map<Boolean, List<String>> lines = each.lines()
                            .collect(Collectors.partitioningBy(line -> line.matches("(columns|rows|error) .*")));
                    String sql = String.join("\n", lines.get(false));
                    return DynamicTest.dynamicTest(sql, () -> {
                        assertThat(lines.get(true)).isNotEmpty();
                        ToolResult fetched = client.execute(sql);
                        lines.get(true).forEach(expectation -> check(sql, fetched, expectation));
                        ToolResult followedUp = client.followUp(sql, fetchId);
                        if (fetched.text().contains("has no dataset")
                                && !fetched.text().startsWith("REFUSED")) {
                            followedUp.failsWith("NOT_FETCHED");
                        } else {
                            lines.get(true).forEach(expectation -> check(sql, followedUp, expectation));
                        }
                    });
                });
    }

    private static void check(String sql, ToolResult result, String expectation) {
        String expected = expectation.split(" ", 2)[1].strip();
        assertThat(result.isError()).as("%s gave %s", sql, result.text()).isEqualTo(expectation.startsWith("error"));
        if (expectation.startsWith("error")) {
            assertThat(result.text()).as(sql).contains(expected).doesNotContain("UUID", "00000000-", "INTERNAL");
        } else if (expectation.startsWith("rows")) {
            assertThat(result.value().get("rows").toString())
                    .as(sql)
                    .isEqualTo(json(expected).toString());
        } else {
            assertThat(result.value()
                            .get("columns")
                            .valueStream()
                            .map(column -> column.get("name").asText() + " "
                                    + column.get("type").asText()))
                    .as(sql)
                    .containsExactlyElementsOf(
                            json(expected).valueStream().map(JsonNode::asText).toList());
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "FROM read_text('%s')",
                "FROM \"read_text\"('%s')",
                "FROM READ_CSV('%s')",
                "FROM glob('%s')",
                "FROM '%s'",
                "DESCRIBE '%s'",
                "SUMMARIZE '%s'",
                "SELECT 1 WHERE 'x' IN (FROM '%s')",
                "FROM query('FROM ''%s''')",
                "SELECT (WITH \"%1$s\" AS (SELECT 1) FROM \"%1$s\"), * FROM \"%1$s\"",
                "WITH x AS (COPY flows TO '%s') SELECT 1"
            })
    void noFileIsReachedEvenInTheSpillFolder(String template, @TempDir Path elsewhere) throws Exception {
        for (Path folder : List.of(elsewhere, service.spillFolder())) {
            Path canary = Files.writeString(folder.resolve("c.csv"), "secret\ntweet\n");
            ToolResult result = service.client().execute(template.formatted(canary));
            result.failsWith("REFUSED");
            assertThat(result.text()).doesNotContain("secret", "tweet");
            assertThat(canary).hasContent("secret\ntweet\n");
        }
    }

    @Test
    void hugeAndDeepSqlIsRefusedAndTheServiceCarriesOn() throws Exception {
        McpClient client = service.client();
        client.execute("SELECT '" + "x".repeat(GuardedQuery.MAX_SQL_CHARACTERS) + "'")
                .failsWith("TOO_LARGE");
        client.execute("SELECT " + "(/*)*/".repeat(20_000)).failsWith("TOO_LARGE", "nested");
        client.execute("SELECT 1" + "+1".repeat(5000)).failsWith("INVALID_SQL", "depth");
        client.execute("FROM " + "(FROM ".repeat(18_000) + "flows" + ")".repeat(18_000))
                .failsWith("TOO_LARGE", "nested");
        client.execute("FROM a" + ",a".repeat(60_000)).failsWith("TOO_LARGE", "nested");
        client.execute("SELECT 1\0; DROP TABLE flows").failsWith("INVALID_SQL", "NUL");
        client.execute("SELECT count(*) FROM flows").hasRows("[[108]]");
    }

    @Test
    void aLongListOfAddressesWorks() throws Exception {
        String addresses = IntStream.range(0, 5000)
                .mapToObj(i -> "'10.0." + i / 256 + "." + i % 256 + "'")
                .collect(joining(","));
        service.client()
                .execute("SELECT count(*) FROM flows WHERE src IN (" + addresses + ")")
                .hasRows("[[29]]");
    }
}
