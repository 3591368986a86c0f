package io.hdmcp.local.files;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hdmcp.cli.RunningService;
import io.hdmcp.failure.SetupException;
import io.hdmcp.local.store.Store;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.Shared;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Users' files, from the bytes on disk to a tool's result. */
class FileImportTest {
    private static final String ZEEK_HEADER =
            "#separator \\x09\n#empty_field\t(empty)\n#unset_field\t-\n#fields\tts\tid.orig_h\tn\turi\tok\n#types\ttime\taddr\tcount\tstring\tbool\n";
    private static final TimeOptions DEFAULTS = new TimeOptions(null, ZoneOffset.UTC);

    @TempDir
    private Path folder;

    private Store load(String content, TimeOptions times) throws IOException {
        // A name that DuckDB would take for a pattern and a partition.
        Path file =
                Files.writeString(Files.createDirectories(folder.resolve("k=v")).resolve("it's [1]*.log"), content);
        return FileImport.load(new DataFile("d", file), times, 200_000_000);
    }

    private static ToolResult query(Store store, String sql) throws Exception {
        try (RunningService service = RunningService.withStores(List.of(store))) {
            return service.client().execute(sql, "");
        }
    }

    private static String columns(Store store) {
        return store.dataset().fields().stream()
                .map(field -> field.name() + " " + field.sqlType())
                .collect(joining(", "));
    }

    @Test
    void theRealZeekLogGivesItsKnownTotals() throws Exception {
        try (RunningService service =
                RunningService.withStores(List.of(RunningService.load("conn", Shared.file("data/zeek-conn.log"))))) {
            McpClient client = service.session();
            client.execute(
                            "SELECT count(*), count(orig_bytes), sum(orig_bytes), sum(resp_ip_bytes), min(ts), max(ts) FROM conn",
                            "")
                    .hasRows(
                            "[[8462, 7998, 5544199, 846259472, '2009-11-18T08:00:03.914398Z', '2009-11-19T07:59:07.414887Z']]");
            client.followUp("SELECT count(*) FROM conn WHERE NOT id_orig_h <<= '0.0.0.0/0'")
                    .hasRows("[[160]]");
            client.followUp("SELECT DISTINCT id_orig_h FROM conn WHERE id_orig_h = '192.168.1.102'")
                    .hasRows("[['192.168.1.102']]");
        }
    }

    @Test
    void aRealCsvThatIsNotFlowsGivesItsKnownTotals() throws Exception {
        query(
                        RunningService.load("d", Shared.file("data/yosemite-temps.csv")),
                        "SELECT count(*), min(y), max(y), count_if(y IS NULL) FROM d")
                .hasRows("[[18721, -8.4, 53.2, 12]]");
    }

    @Test
    void zeekKeepsMissingAndEmptyApartAndHashesInText() throws Exception {
        Store store = load(
                ZEEK_HEADER + "20.000001\tfe80::1\t18446744073709551615\t/a#b\"\tT\n#close\tx\n" + ZEEK_HEADER
                        + "10.5\t-\t-\t(empty)\t-\n",
                DEFAULTS);
        assertThat(columns(store)).isEqualTo("ts TIMESTAMP, id_orig_h ADDRESS, n HUGEINT, uri VARCHAR, ok BOOLEAN");
        query(store, "FROM d ORDER BY ts")
                .hasRows(
                        "[['1970-01-01T00:00:10.500Z', null, null, '', null], ['1970-01-01T00:00:20.000001Z', 'fe80::1', '18446744073709551615', '/a#b\"', true]]");
    }

    @Test
    void kindsComeFromEveryValueAndNoneIsAltered() throws Exception {
        String common = "2026-01-01,10.0.0.1,10.0.0.1,1,1,1,1,true,\n".repeat(30_000);
        Store store = load(
                "Time,a,b,c,d,e,f,g,h\n" + common
                        + "2026-01-01 00:00:01,::1,00:11:22:33:44:55,9007199254740993,1.5,007,-,FALSE,\"x,\"\"y\"\"\n#z\"\n",
                DEFAULTS);
        assertThat(columns(store))
                .isEqualTo(
                        "Time TIMESTAMP, a ADDRESS, b VARCHAR, c BIGINT, d DOUBLE, e VARCHAR, f BIGINT, g BOOLEAN, h VARCHAR");
        query(store, "SELECT * EXCLUDE (time), count(*) OVER (), count(h) OVER () FROM d ORDER BY time DESC LIMIT 1")
                .hasRows(
                        "[['::1', '00:11:22:33:44:55', '9007199254740993', 1.5, '007', null, false, 'x,\"y\"\\n#z', 30001, 1]]");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ts,src ip\n2026-01-01T00:00:01.5Z,10.0.0.1\n",
                "\uFEFFts;src ip\r\n\r\n2026/01/01 02:00:01.500+02:00;10.0.0.1\r\n;\r\n",
                "\n\"ts\"\t\"src.ip\"\n1767225601.5\t 10.0.0.1 ",
                "ts|src-ip\n1767225601500|10.0.0.1\n",
                "ts, src_ip\n1767225601500000, 10.0.0.1\n",
                "ts,src_ip\n1767225601500000999,::ffff:10.0.0.1\n"
            })
    void oneRecordAsPeopleSaveIt(String content) throws Exception {
        query(load(content, DEFAULTS), "SELECT ts, src_ip FROM d")
                .hasRows("[['2026-01-01T00:00:01.500Z', '10.0.0.1']]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Europe/Berlin", "+01:00"})
    void theZoneAppliesOnlyToTimesWithoutOne(String zone) throws Exception {
        Store store = load(
                "opened,closed\n2026-01-01 01:00:00,2026-01-01T01:00:00Z\n",
                new TimeOptions("Opened", ZoneId.of(zone)));
        query(store, "FROM d").hasRows("[['2026-01-01T00:00:00Z', '2026-01-01T01:00:00Z']]");
    }

    @Test
    void aFileWithoutTimesIsWholeInEveryWindow() throws Exception {
        try (RunningService service = RunningService.withStores(List.of(
                load("ip,owner\n10.0.1.77,lab\n10.9.9.9,nobody\n", DEFAULTS),
                RunningService.load("flows", RunningService.flowsFile())))) {
            ToolResult joined = service.client()
                    .execute("SELECT owner, count(*) FROM flows JOIN d ON src = ip GROUP BY 1")
                    .hasRows("[['lab', 16]]");
            assertThat(joined.notes()).contains("'d' has no time column, so the window does not apply");
        }
    }

    @Test
    void spacesAreKeptUnlessTheHeaderShowsThemToBeLayout() throws Exception {
        query(load("a,b\nx, y\n", DEFAULTS), "FROM d").hasRows("[['x', ' y']]");
        query(load("a, b\nx, y\n", DEFAULTS), "FROM d").hasRows("[['x', 'y']]");
    }

    @Test
    void markersForNoValueAreNullExceptAmongText() throws Exception {
        query(
                        load("n,x,ip,country\n9,NaN,NULL,NA\n1000,1.5,::1,DE\n\\N,n/a,None,NULL\n", DEFAULTS),
                        "FROM d ORDER BY n")
                .hasRows("[[9, null, null, 'NA'], [1000, 1.5, '::1', 'DE'], [null, null, null, 'NULL']]");
    }

    @Test
    void aHeaderAloneIsAnEmptyDataset() throws Exception {
        query(load("ts,n\n", DEFAULTS), "SELECT count(*) FROM d").hasRows("[[0]]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                             | it is empty
            ts,a~2026-01-01,1~2026-01-01~2026-01-01,3      | Line: 3
            ts,a~2026-01-01,1,2~2026-01-01,1,2             | Line: 2
            2026-01-01,10.0.0.1~2026-01-02,10.0.0.2        | is not a header
            Report,,,~ts,a,b,c                             | is not a header
            ts,a~2026-01-01,1~ts,a~2026-01-01,1            | header appears again
            ts,a.b,A_b~2026-01-01,1,2                      | both be named 'A_b'
            ts,a~01/02/2026,1                              | holds values such as '01/02/2026'
            ts,a~20260102,1                                | holds values such as '20260102'
            ts,a~20260102120000,1                          | holds values such as '20260102120000'
            ts,a~1767225600,1~1767225600000,1              | in one unit
            ts,a~2026-01-01,1~,2                           | the row '- 2' has no ts
            ts;a~2026-01-01;7~2026-01-01;2,5               | column 'a' holds '2,5'
            ts,a~2026-01-01,"5,000"                        | column 'a' holds '5,000'
            opened,closed~2026-01-01,2026-01-02            | any of opened, closed could be the time column. Name one with --time-column
            """)
    void whatCannotBeReadRightlyIsNamed(String content, String cause) {
        assertThatThrownBy(() -> load(content.replace('~', '\n'), DEFAULTS))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll(".log: ", cause);
    }

    @Test
    void mixedLineEndsAreNamed() {
        assertThatThrownBy(() -> load("a,b\n1,2\r\n3,4\n", DEFAULTS)).hasMessageContaining("do not all end alike");
    }

    @Test
    void aDamagedZeekLogIsNamed() {
        assertThatThrownBy(() -> load(ZEEK_HEADER + "1.0\t::1\t5", DEFAULTS))
                .hasMessageContaining("does not have the 5 values");
        assertThatThrownBy(() -> load(ZEEK_HEADER + "1.0\thost\t5\t/\tT\n", DEFAULTS))
                .hasMessageContaining("column 'id_orig_h' holds 'host'");
        assertThatThrownBy(() -> load(ZEEK_HEADER + ZEEK_HEADER.replace("uri", "url"), DEFAULTS))
                .hasMessageContaining("#fields line changes");
    }

    @ParameterizedTest
    @CsvSource({
        "logs/zeek-conn.log.gz, zeek_conn, logs/zeek-conn.log.gz",
        "my conn=a=b.log, my_conn, a=b.log",
        "day/k=v/x.csv, x, day/k=v/x.csv"
    })
    void theNameComesFromTheArgumentOrTheFile(String argument, String name, String path) {
        assertThat(DataFile.parse(argument)).isEqualTo(new DataFile(name, Path.of(path)));
    }
}
