package io.hdmcp.sql;

import static io.hdmcp.testing.TestJson.json;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.sql.parse.SqlPreprocessor;
import io.hdmcp.testing.ClickHouseCluster;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.TestJson;
import io.hdmcp.testing.ToolResult;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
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
 * Runs the cases in {@code sql/*.txt} through the real tools: as a fetch and as a follow-up, with pushdown and without.
 * A case is SQL, followed by expectations on lines that start with {@code columns}, {@code rows}, {@code error},
 * {@code note} or {@code filter}. A blank line ends the case, and a line that starts with # is a comment.
 */
class SqlCasesTest {
    @AutoClose
    private static RunningService service;

    /** Fetches the same files over the HD protocol, and has too little memory to cache a table. */
    @AutoClose
    private static RunningService pushing;

    @BeforeAll
    static void start() throws Exception {
        service = RunningService.withFiles(List.of(
                RunningService.follow("flows", resource("/flows.csv")),
                RunningService.follow("hosts", resource("/hosts.csv"))));
        pushing =
                RunningService.withDatasets(datasets(), "HD_MCP_WHOLE_WINDOW_RECORDS=0", RunningService.NOTHING_CACHED);
    }

    private static List<VersionedDataset> datasets() throws Exception {
        return List.of(
                RunningService.load("flows", resource("/flows.csv")),
                RunningService.load("hosts", resource("/hosts.csv")));
    }

    private static Path resource(String name) throws URISyntaxException {
        return Path.of(SqlCasesTest.class.getResource(name).toURI());
    }

    @TestFactory
    Stream<DynamicTest> cases() throws Exception {
        return cases(caseFiles());
    }

    @TestFactory
    Stream<DynamicTest> analystsQuestions() throws Exception {
        return cases(questions());
    }

    @TestFactory
    Stream<DynamicTest> throughClickHouse() throws Exception {
        return through(ClickHouseCluster.current().withTestData(), sql -> true);
    }

    /** Version 18.16 has no booleans, so it cannot answer the cases that read hosts.up. */
    @TestFactory
    Stream<DynamicTest> throughOldClickHouse() throws Exception {
        return through(ClickHouseCluster.old().withTestData(), sql -> !sql.matches("(?s).*\\bup\\b.*"));
    }

    /**
     * Runs each case that expects rows twice: on a fetch of the whole window, and with as much pushdown as possible.
     */
    private static Stream<DynamicTest> through(ClickHouseCluster cluster, Predicate<String> isAnswerable)
            throws Exception {
        RunningService whole = RunningService.withConnectorList(cluster.connectorList());
        RunningService filtered =
                RunningService.withConnectorList(cluster.connectorList(), "HD_MCP_WHOLE_WINDOW_RECORDS=0");
        String everything =
                whole.client().execute("SELECT count(*) FROM flows, hosts").fetchId();
        return parse(caseFiles() + "\n\n" + questions())
                .filter(each -> isAnswerable.test(each.sql()))
                .flatMap(each -> each.expectations().stream()
                        .filter(line -> line.startsWith("rows"))
                        .map(rows -> DynamicTest.dynamicTest(each.sql(), () -> {
                            check(each.sql(), whole.client().followUp(each.sql(), everything), rows);
                            check(each.sql(), filtered.client().execute(each.sql()), rows);
                        })))
                .onClose(() -> assertThatCode(() -> {
                            try (cluster;
                                    whole) {
                                filtered.close();
                            }
                        })
                        .doesNotThrowAnyException());
    }

    private static String caseFiles() throws Exception {
        StringBuilder text = new StringBuilder();
        for (String file : List.of("results", "addresses", "times", "guard", "functions", "lookups", "pushdown")) {
            text.append(Files.readString(resource("/sql/" + file + ".txt"))).append("\n");
        }
        return text.toString();
    }

    private static String questions() throws Exception {
        return Files.readAllLines(resource("/sql/analyst.jsonl")).stream()
                .map(TestJson::strictJson)
                .map(each -> each.get("sql").asText() + "\nrows " + each.get("rows"))
                .collect(joining("\n\n"));
    }

    private static Stream<DynamicTest> cases(String text) throws Exception {
        String everything =
                service.client().execute("SELECT count(*) FROM flows, hosts").fetchId();
        return parse(text)
                .map(each ->
                        DynamicTest.dynamicTest(each.sql(), () -> run(each.sql(), each.expectations(), everything)));
    }

    private record Case(String sql, List<String> expectations) {}

    private static Stream<Case> parse(String text) {
        return Arrays.stream(text.replaceAll("(?m)^#.*\n", "").strip().split("\n\n+"))
                .map(each -> {
                    Map<Boolean, List<String>> lines = each.lines()
                            .collect(Collectors.partitioningBy(
                                    line -> line.matches("(columns|rows|error|note|filter) .*")));
                    return new Case(String.join("\n", lines.get(false)), lines.get(true));
                });
    }

    private static void run(String sql, List<String> expectations, String everything) throws Exception {
        ToolResult fetched = service.client().execute(sql);
        ToolResult pushed = pushing.client().execute(sql);
        ToolResult followedUp = service.client().followUp(sql, everything);
        List<ToolResult> results = new ArrayList<>(List.of(fetched, pushed));
        if (fetched.text().contains("has no dataset") && !fetched.text().startsWith("REFUSED")) {
            followedUp.failsWith("NOT_FETCHED");
        } else {
            results.add(followedUp);
        }
        if (!pushed.isError()) {
            results.add(pushing.client().followUp(sql, pushed.fetchId()));
        }
        assertThat(expectations).isNotEmpty();
        for (String expectation : expectations) {
            if (expectation.startsWith("filter")) {
                assertThat("filter " + pushed.value().at("/fetched/0/filter").asText())
                        .as(sql)
                        .isEqualTo(expectation);
            } else {
                results.forEach(result -> check(sql, result, expectation));
            }
        }
    }

    private static void check(String sql, ToolResult result, String expectation) {
        String expected = expectation.split(" ", 2)[1].strip();
        assertThat(result.isError()).as("%s gave %s", sql, result.text()).isEqualTo(expectation.startsWith("error"));
        if (expectation.startsWith("error")) {
            assertThat(result.text()).as(sql).contains(expected).doesNotContain("UUID", "00000000-", "INTERNAL");
        } else if (expectation.equals("note none")) {
            assertThat(result.notes()).as(sql).isEqualTo("[]");
        } else if (expectation.startsWith("note")) {
            assertThat(result.notes()).as(sql).contains(expected);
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
        client.execute("SELECT '" + "x".repeat(SqlPreprocessor.MAX_SQL_CHARACTERS) + "'")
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
        for (RunningService each : List.of(service, pushing)) {
            each.client()
                    .execute("SELECT count(*) FROM flows WHERE src IN (" + addresses + ")")
                    .hasRows("[[29]]");
            each.client()
                    .execute("SELECT count(*) FROM flows WHERE src IN (" + addresses.replaceAll("\\d'", "1/32'")
                            + ", '10.0.1.0/24')")
                    .hasRows("[[29]]");
        }
    }
}
