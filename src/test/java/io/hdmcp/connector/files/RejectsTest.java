package io.hdmcp.connector.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.testing.ToolResult;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tests lines and values that cannot be read. The usual log here has 1,000 good rows, one a second, and its column n
 * adds up to 1,000.
 */
class RejectsTest {
    private static final long START = RunningService.START;
    private static final String TOTALS = "SELECT count(*), sum(n), count_if(src_ip <<= '10.0.0.0/8') FROM d";

    private static final Map<String, String> HEADERS = Map.of(
            "csv",
            "ts,src_ip,n\n",
            "json",
            "",
            "pairs",
            "",
            "zeek",
            "#separator \\x09\n#fields\tts\tsrc_ip\tn\n#types\ttime\taddr\tcount\n");
    private static final Map<String, String> ROWS = Map.of(
            "csv",
            "%d,\"10.0.0.1\",1\n",
            "json",
            "{\"ts\":%d,\"src_ip\":\"10.0.0.1\",\"n\":1}\n",
            "pairs",
            "ts=%d src_ip=10.0.0.1 n=1\n",
            "zeek",
            "%d.0\t10.0.0.1\t1\n");

    @TempDir
    private Path folder;

    @TempDir
    private Path cacheFolder;

    private static String rows(String format, int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(i -> ROWS.get(format).formatted(START + i))
                .collect(joining());
    }

    /** Serves a log with {@code bad} after the first {@code after} good rows. Latin-1 lets it hold any byte. */
    private ServedFiles serve(String format, int after, String bad) throws Exception {
        String log = HEADERS.get(format) + rows(format, 0, after) + bad + "\n" + rows(format, after, 1000);
        ServedFiles.writeOldFile(folder.resolve("f.log"), log.getBytes(StandardCharsets.ISO_8859_1));
        return new ServedFiles(folder, ReadOptions.DEFAULTS, cacheFolder);
    }

    private static JsonNode unread(ToolResult result) {
        return result.value().at("/fetched/0/unread");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            csv   | 500 | 1767225900,"10.0                       | a quote is out of place
            csv   | 999 | 1767225900,"10.0                       | a quote is out of place
            csv   | 500 | 1767225900,10.01767225901,10.0.0.1,1   | more values
            csv   | 500 | 17672                                  | fewer values
            csv   | 500 | 1767225900,é,1                         | not UTF-8
            csv   | 500 | Total,,1000                            | not a whole date
            csv   | 500 | 01/02/2026 10:00,10.0.0.1,1            | not a whole date
            json  | 0   | [{"b":1}],"n":1}                       | not one JSON object
            json  | 0   | .0.1","n":1}                           | not a whole JSON object
            json  | 0   | {"ts":1767225900,"src_ip":             | not a whole JSON object
            json  | 500 | {"ts":17672{"ts":1767225900,"n":1}     | not a whole JSON object
            json  | 500 | {"ts":1767225900,"n":1,"n":2}          | twice
            json  | 500 | {"ts":1767225900,"n":1,"s":"\\ud800"}   | half of a character
            json  | 500 | {"time":1767225900,"n":1}              | has no 'ts'
            json  | 500 | {"ts":[1767225900],"n":1}              | not a whole date
            pairs | 500 | ts=1767225900 src_ip=10. ts=1767225901 n=1 | twice
            pairs | 500 | last message repeated 3 times          | no key=value pair
            zeek  | 500 | 1767225900.0\t10.0                     | fewer values
            """)
    void aBadLineIsSetAsideListedAndCounted(String format, int after, String bad, String reason) throws Exception {
        try (ServedFiles files = serve(format, after, bad)) {
            ToolResult answer = files.query(TOTALS).hasRows("[[1000, 1000, 1000]]");
            assertThat(unread(answer).asInt()).isEqualTo(1);
            assertThat(answer.notes()).contains("'d' has 1 line or value that could not be read", "d_rejects");
            JsonNode listed = files.query("FROM d_rejects").value().get("rows");
            assertThat(listed).hasSize(1);
            assertThat(listed.at("/0/0").asText()).endsWith("f.log");
            assertThat(listed.at("/0/1").asLong())
                    .isEqualTo(HEADERS.get(format).lines().count() + after + 1);
            assertThat(listed.at("/0/2").asText()).contains(reason);
            assertThat(listed.at("/0/3").asText()).isEqualTo(bad.replace('é', '\uFFFD'));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            csv   | 0   | 1767225900,unknown,1                               | 1001, 1001, 1000
            csv   | 500 | 1767225900,10.0.0.1,007                            | 1001, 1000, 1001
            csv   | 500 | 1767225900,10.0.0.0/8,1                            | 1001, 1001, 1000
            csv   | 500 | 1767225900,10.0.0.1,many                           | 1001, 1000, 1001
            json  | 0   | {"ts":1767225900,"src_ip":"unknown","n":1}         | 1001, 1001, 1000
            json  | 500 | {"ts":1767225900,"src_ip":"a.example","n":1}       | 1001, 1001, 1000
            json  | 500 | {"ts":1767225900,"src_ip":["10.0.0.1"],"n":1}      | 1001, 1001, 1000
            json  | 500 | {"ts":1767225900,"src_ip":7,"n":1}                 | 1001, 1001, 1000
            json  | 500 | {"ts":1767225900,"src_ip":"10.0.0.1","n":true}     | 1001, 1000, 1001
            zeek  | 500 | 1767225900.0\t10.0.0.1\t0.5                        | 1001, 1000, 1001
            """)
    void aBadValueIsNullAndIsCountedOnlyInItsOwnWindow(String format, int after, String bad, String totals)
            throws Exception {
        try (ServedFiles files = serve(format, after, bad)) {
            assertThat(files.columns()).isEqualTo("ts TIMESTAMP, src_ip ADDRESS, n BIGINT");
            ToolResult answer = files.query(TOTALS).hasRows("[[" + totals + "]]");
            ToolResult followUp = files.client().followUp("SELECT 1 FROM d LIMIT 1", answer.fetchId());
            assertThat(List.of(answer, followUp)).allSatisfy(result -> {
                assertThat(unread(result).asInt()).isEqualTo(1);
                assertThat(result.notes()).contains("d_rejects");
            });
            ToolResult earlier =
                    files.client().execute(TOTALS, "start_time: %d, end_time: %d".formatted(START, START + 300));
            assertThat(unread(earlier).isMissingNode()).isTrue();
            assertThat(earlier.notes()).doesNotContain("could not be read");
        }
    }

    @Test
    void aLineWithThousandsOfKeysOrMegabytesIsSetAsideAndAddsNoColumn() throws Exception {
        String keys = IntStream.range(0, 5000)
                .mapToObj(i -> "\"k" + i + "\":1")
                .collect(joining(",", "{\"ts\":1767225900,", "}"));
        try (ServedFiles files =
                serve("json", 0, keys + "\n{\"ts\":1767225900,\"s\":\"" + "x".repeat(5_000_000) + "\"}")) {
            assertThat(files.columns()).isEqualTo("ts TIMESTAMP, src_ip ADDRESS, n BIGINT");
            files.query(TOTALS).hasRows("[[1000, 1000, 1000]]");
            files.query("SELECT line, length(text) FROM d_rejects ORDER BY 1").hasRows("[[1, 1000], [2, 1000]]");
        }
    }

    @Test
    void twoStrayQuotesDoNotHideTheLinesBetweenThem() throws Exception {
        String good = "1767225600,a,1\n".repeat(200);
        ServedFiles.writeOldFile(
                folder.resolve("f.csv"),
                ("ts,query,n\n1767225600,\"x,1\n" + good + "1767225600,q=\",1\n").getBytes(UTF_8));
        try (ServedFiles files = new ServedFiles(folder, ReadOptions.DEFAULTS, cacheFolder)) {
            assertThat(unread(files.query("SELECT sum(n) FROM d").hasRows("[[201]]"))
                            .asInt())
                    .isEqualTo(1);
        }
    }

    @Test
    void aFractionDoesNotMakeAnIdADecimalAndManyKeysDoNotUseUpTheColumns() throws Exception {
        String keys = IntStream.range(0, 1990)
                .mapToObj(i -> "\"k" + i + "\":1")
                .collect(joining(",", "{\"ts\":1767225900,", "}\n"));
        String ids = "{\"ts\":1767225900,\"flow_id\":4611686018427387905}\n".repeat(200);
        try (ServedFiles files = serve("json", 500, keys + ids + "{\"ts\":1767225900,\"flow_id\":0.5}")) {
            assertThat(files.columns()).isEqualTo("ts TIMESTAMP, src_ip ADDRESS, n BIGINT, flow_id BIGINT");
            assertThat(unread(files.query("SELECT count(flow_id) FROM d").hasRows("[[200]]"))
                            .asInt())
                    .isEqualTo(2);
        }
    }

    @Test
    void aLogThatHasJustBeenRotatedIsJudgedWithTheRest() throws Exception {
        ServedFiles.writeOldFile(
                folder.resolve("g.log"), ("{\"ts\":1\n".repeat(3) + rows("json", 2000, 2002)).getBytes(UTF_8));
        try (ServedFiles files = serve("json", 0, "")) {
            assertThat(unread(files.query(TOTALS).hasRows("[[1002, 1002, 1002]]"))
                            .asInt())
                    .isEqualTo(3);
        }
    }

    @Test
    void moreThanAboutOnePercentIsRefused() throws Exception {
        try (ServedFiles files = serve("csv", 500, "x\n".repeat(11))) {
            assertThat(unread(files.query(TOTALS)).asInt()).isEqualTo(11);
        }
        assertThatThrownBy(() -> serve("csv", 500, "x\n".repeat(12)))
                .hasMessageContainingAll("f.log, line 502", "12 of the file's 1,012 records");
    }

    @Test
    void aBadLineThatIsAppendedByItselfChangesNothingAndTheListFollowsARename() throws Exception {
        try (ServedFiles files = serve("json", 0, "")) {
            files.query("SELECT count(*) FROM d_rejects").hasRows("[[0]]");
            assertThat(files.client().describe("").text()).doesNotContain("d_rejects");
            List<String> lines =
                    List.of("{\"ts\":1767225900,\"src_ip\":\"unknown\",\"n\":\"many\"}", "{\"n\":5}", "{\"ts\":17");
            for (int i = 0; i < lines.size(); i++) {
                Files.writeString(folder.resolve("f.log"), lines.get(i) + "\n", StandardOpenOption.APPEND);
                files.awaitRows("SELECT count(DISTINCT line) FROM d_rejects", "[[" + (i + 1) + "]]");
                files.query(TOTALS).hasRows("[[1001, 1000, 1000]]");
            }
            assertThat(files.client().describe("").text()).contains("d_rejects");
            Files.move(folder.resolve("f.log"), folder.resolve("f.log.1"));
            files.awaitRows("SELECT count(*) FROM d_rejects WHERE file LIKE '%f.log.1'", "[[4]]");
        }
        try (ServedFiles again = new ServedFiles(folder, ReadOptions.DEFAULTS, cacheFolder)) {
            assertThat(unread(again.query(TOTALS)).asInt())
                    .as("from the import cache")
                    .isEqualTo(4);
        }
    }

    @Test
    void aBadLineIsNotCountedOutsideItsFilesTimes() throws Exception {
        try (ServedFiles files = serve("csv", 500, "x")) {
            ServedFiles.writeOldFile(
                    folder.resolve("g.log"), (HEADERS.get("csv") + rows("csv", 3000, 3010)).getBytes(UTF_8));
            files.awaitRows("SELECT count(*) FROM d", "[[1010]]");
            assertThat(unread(files.client()
                                    .execute(TOTALS, "start_time: " + (START + 2000))
                                    .hasRows("[[10, 10, 10]]"))
                            .isMissingNode())
                    .isTrue();
        }
    }

    /** The counts over the whole dataset decide a column's type, whichever batch is read first. */
    @Test
    void aBurstOfBadValuesIsJudgedAgainstTheWholeDatasetAndValuesThatAreNoMistakeMakeText() throws Exception {
        String burst = "1767225600,unknown,10.0.0.1,10.0.0.1,1\n".repeat(1500);
        String odd = "1767225600,10.0.0.1,a.example,10.0.0.0/8,007\n";
        String log = "ts,src_ip,host,ip,account\n" + burst + "1767225600,10.0.0.1,10.0.0.1,10.0.0.1,1\n".repeat(200_000)
                + odd;
        ServedFiles.writeOldFile(folder.resolve("f.csv"), log.getBytes(UTF_8));
        try (ServedFiles files = new ServedFiles(folder, ReadOptions.DEFAULTS, cacheFolder)) {
            assertThat(files.columns())
                    .isEqualTo("ts TIMESTAMP, src_ip ADDRESS, host VARCHAR, ip VARCHAR, account VARCHAR");
            assertThat(unread(files.query("SELECT count(src_ip), count(host) FROM d")
                                    .hasRows("[[200001, 201501]]"))
                            .asInt())
                    .isEqualTo(1500);
        }
    }

    @Test
    void aStrayWordDoesNotTurnAPrefixSearchIntoOneOfText(@TempDir Path own) throws Exception {
        String line = "{\"ts\":1767225600,\"src_ip\":\"%s\",\"dest_port\":%s}\n";
        String clean = IntStream.range(0, 200)
                .mapToObj(host -> line.formatted("10.0.0." + host, 443))
                .collect(joining());
        Path file = ServedFiles.writeOldFile(own.resolve("eve.json"), clean.getBytes(UTF_8));
        String sql = "SELECT count(*), count(*) FILTER (src_ip = '10.0.0.0/24') FROM d";
        try (ServedFiles served = new ServedFiles(file, ReadOptions.DEFAULTS, own.resolve("cache"))) {
            Files.writeString(file, line.formatted("unknown", "\"any\""), StandardOpenOption.APPEND);
            served.awaitRows(sql, "[[201, 200]]");
            Files.writeString(file, clean);
            served.awaitRows(sql, "[[200, 200]]");
        }
    }
}
