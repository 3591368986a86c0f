package io.hdmcp.connector.files;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.localhd.files.FilesAdapter;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests which headers and column types are inferred from files as people really save them, and which files are refused.
 * In the tables of cases, ~ stands for a line break.
 */
class TypeAndHeaderInferenceTest {
    private static final String ZEEK_HEADER = "#separator \\x09\n#fields\tts\tn\n#types\ttime\tcount\n";

    @TempDir
    private Path folder;

    @TempDir
    private Path cacheFolder;

    private ServedFiles serve(String content, ReadOptions options, String... settings) throws Exception {
        return new ServedFiles(
                ServedFiles.writeOldFile(
                        folder.resolve("f.log"), content.replace('~', '\n').getBytes(UTF_8)),
                options,
                cacheFolder,
                settings);
    }

    private ServedFiles serve(String content) throws Exception {
        return serve(content, ReadOptions.DEFAULTS);
    }

    private void assertRows(String content, ReadOptions options, String rows) throws Exception {
        try (ServedFiles files = serve(content, options)) {
            files.query("FROM d ORDER BY ALL").hasRows(rows);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ts,src ip,n~2026-01-13T00:00:01.5Z,10.0.0.1,2.5~",
                "\uFEFF\"ts\";src ip;n\r~\r~2026/01/13 02:00:01.500+02:00;10.0.0.1;2,5\r~;;\r~",
                "~\"TS\"\t\"src.ip\"\tN~1768262401.5\t 10.0.0.1 \t2.50",
                "sep=|\rts|src-ip|n|\r1768262401500|10.0.0.1|2.5|\r",
                "Flows of the core router, by \"netops~Exported,2026-01-14,~,,~ts, src_ip, n~1768262401500000, 10.0.0.1, 25e-1~ ~",
                "# a comment, with, many, commas~#ts,src_ip,n~# another~1768262401500000999,::ffff:10.0.0.1,2.5\r~#ts,src_ip,n~",
                "ts,src_ip,n~\"1/13/2026 12:00:01.5 AM\",010.000.000.001,2.5~"
            })
    void oneRecordAsPeopleSaveIt(String content) throws Exception {
        try (ServedFiles files = serve(content);
                FilesAdapter adapter = new FilesAdapter(files.follower)) {
            assertThat(files.columns()).isEqualToIgnoringCase("ts TIMESTAMP, src_ip ADDRESS, n DOUBLE");
            DatasetSnapshot overHd = adapter.dataset().latest().snapshot();
            assertThat(overHd.batches(0, Long.MAX_VALUE)).containsExactly(new DatasetSnapshot.Batch(1_768_262_400, 1));
            List<Object> values = new ArrayList<>();
            overHd.read(
                    new DatasetSnapshot.Batch(1_768_262_400, 1),
                    record -> values.addAll(
                            List.of(record.order(LITTLE_ENDIAN).getLong(), record.getInt(), record.getDouble())));
            assertThat(values).containsExactly(1_768_262_401_500_000L, 0x0a000001, 2.5);
        }
    }

    @Test
    void everySpellingOfATimeIsTheSameTime() throws Exception {
        String spellings = """
                2025-12-13T14:05:00Z|2025-12-13 15:05:00+01|2025-12-13T09:05:00-0500|2025-12-13 19:35:00 +05:30|2025-12-13 14:05|2025/12/13 14:05:00 UTC|\
                2025-12-13+14:05:00|2025.12.13 14:05:00,000|13.12.2025 14:05|13/12/2025 14:05:00|13-Dec-2025 2:05 PM|13/Dec/2025:14:05:00 +0000|\
                Sat, 13 Dec 2025 14:05:00 GMT|December 13, 2025 at 2:05:00\u202fPM|Dec 13, 2025 @ 14:05:00.000|Sat Dec 13 14:05:00 2025|20251213T140500Z|\
                20251213140500|1765634700|1765634700.0000009|1765634700000|1765634700000000|1765634700000000999""";
        try (ServedFiles files = serve("ts\tn~" + spellings.replace("|", "\t1~") + "\t1~")) {
            files.query("SELECT ts, count(*) FROM d GROUP BY ts").hasRows("[['2025-12-13T14:05:00Z', 23]]");
        }
    }

    @Test
    void typesAreInferredFromEveryValueAndNoneIsAltered() throws Exception {
        // The rows fill several batches, so a segment is written before the types change and must be imported again.
        String common = "2026-01-01,10.0.0.1,10.0.0.1,1,1,1,1,true,,NA,1\n".repeat(240_000);
        try (ServedFiles files = serve(
                "Time,a,b,c,d,code,f,g,h,i,j\n" + common
                        + "2026-01-01 00:00:01,::1,00:11:22:33:44:55,9007199254740993,1.5,007,-,FALSE,\"x,\"\"y\"\"\r\n#z\",DE,-170141183460469231731687303715884105727\n")) {
            assertThat(files.columns())
                    .isEqualTo(
                            "Time TIMESTAMP, a ADDRESS, b VARCHAR, c BIGINT, d DOUBLE, code VARCHAR, f BIGINT, g BOOLEAN, h VARCHAR, i VARCHAR, j HUGEINT");
            files.query("SELECT * EXCLUDE (time), count(*) FROM d GROUP BY ALL ORDER BY c")
                    .hasRows(
                            "[['10.0.0.1', '10.0.0.1', 1, 1.0, '1', 1, true, null, 'NA', 1, 240000],"
                                    + "['::1', '00:11:22:33:44:55', '9007199254740993', 1.5, '007', null, false, 'x,\"y\"\\r\\n#z', 'DE', '-170141183460469231731687303715884105727', 1]]");
        }
    }

    @Test
    void markersForNoValueAreNullExceptAmongText() throws Exception {
        assertRows(
                "n,x,ip,country~9,NaN,NULL,NA~1000,1.5,::1,DE~\\N,n/a,None,NULL~",
                ReadOptions.DEFAULTS,
                "[[9, null, null, 'NA'], [1000, 1.5, '::1', 'DE'], [null, null, null, 'NULL']]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Europe/Berlin", "+01:00"})
    void theZoneAppliesOnlyToTimesWithoutOne(String zone) throws Exception {
        assertRows(
                "opened,closed,seen~2026-01-01 01:00:00,2026-01-01T01:00:00Z,1 Jan 2026 01:00~",
                new ReadOptions("Opened", ZoneId.of(zone), null, null, null, Set.of(), null, null),
                "[['2026-01-01T00:00:00Z', '2026-01-01T01:00:00Z', '2026-01-01T00:00:00Z']]");
    }

    @Test
    void aWindowsZoneNameMeansTheUsersZoneUnlessItIsUtc() throws Exception {
        assertRows(
                "ts,n~1 Jan 2026 01:00 W. Europe Standard Time,1~1 Jan 2026 01:00 Coordinated Universal Time,2~",
                new ReadOptions(null, ZoneId.of("Europe/Berlin"), null, null, null, Set.of(), null, null),
                "[['2026-01-01T00:00:00Z', 1], ['2026-01-01T01:00:00Z', 2]]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"2025-10-26 02:30:00", "26.10.2025 02:30"})
    void anHourThatClocksRepeatIsRefusedUntilTheUserSaysWhich(String time) throws Exception {
        String file = "ts,n~2025-03-30 02:30:00,1~" + time + ",2~2025-10-26 02:30:00+01:00,3~";
        Function<ReadOptions.RepeatedHour, ReadOptions> berlin =
                hour -> new ReadOptions(null, ZoneId.of("Europe/Berlin"), hour, null, null, Set.of(), null, null);
        String rows = "[['2025-03-30T01:30:00Z', 1], ['2025-10-26T%s:30:00Z', 2], ['2025-10-26T01:30:00Z', 3]]";

        assertThatThrownBy(() -> serve(file, berlin.apply(null)))
                .hasMessageContainingAll("line 3: column 'ts' holds '" + time, "--repeated-hour first");
        assertRows(file, berlin.apply(ReadOptions.RepeatedHour.FIRST), rows.formatted("00"));
        try (ServedFiles files = serve(file, berlin.apply(ReadOptions.RepeatedHour.SECOND))) {
            assertThat(files.query("FROM d ORDER BY ALL")
                            .hasRows(rows.formatted("01"))
                            .notes())
                    .contains("read as the second occurrence");
        }
    }

    @Test
    void anHourIsNotRepeatedOnADayThatTheDateDoesNotMean() throws Exception {
        assertRows(
                "ts,n~02/11/2025 01:30:00,1~02/13/2025 09:00:00,2~",
                new ReadOptions(null, ZoneId.of("America/New_York"), null, null, null, Set.of(), null, null),
                "[['2025-02-11T06:30:00Z', 1], ['2025-02-13T14:00:00Z', 2]]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
 Date,Time,n~2025-12-13, 14:05:00,1~2025-12-13,9:00:00,2~     |           | date_time
 date,time,n~2025-12-13 00:00:00,14:05:00,1~ | | date_time
            time;date;n~2:05 PM;12/13/2025 12:00:00 AM;1~9:00 AM;12/13/2025;2~          |           | date_time
 {"date":"2025-12-13","time":"14:05:00","n":1}~                |           | date_time
 Tag;Uhr zeit;n~13.12.2025;14:05;1~13.12.2025;09:00;2~         | tag+Uhr zeit | tag_uhr_zeit
 """)
    void aDateColumnAndATimeColumnAreCombined(String content, String option, String column) throws Exception {
        try (ServedFiles files =
                serve(content, new ReadOptions(option, ZoneOffset.UTC, null, null, null, Set.of(), null, null))) {
            files.client()
                    .execute(
                            "SELECT n, " + column + " FROM d",
                            "start_time: '2025-12-13T14:00:00Z', end_time: '2025-12-13T15:00:00Z'")
                    .hasRows("[[1, '2025-12-13T14:05:00Z']]");
        }
    }

    @Test
    void optionsResolveADateOnlyColumnAndAnAmbiguousHeader() throws Exception {
        assertRows(
                "day,took~2025-12-13,00:01:30~",
                new ReadOptions("day", ZoneOffset.UTC, null, null, null, Set.of(), null, null),
                "[['2025-12-13T00:00:00Z', '00:01:30']]");
        assertRows(
                "Liste~~Rechner,2026~web,ja~",
                new ReadOptions(null, ZoneOffset.UTC, null, null, null, Set.of(), 3L, null),
                "[['web', 'ja']]");
        assertRows("Bad domains~evil.test~", ReadOptions.DEFAULTS, "[['evil.test']]");
    }

    @Test
    void eachOptionResolvesItsAmbiguity() throws Exception {
        String file = "ts;n;size~01/02/25 00:00;1.234;5~01/02/25 00:00;1,234;6~01/02/25 00:00;7;big~";
        assertRows(
                file,
                new ReadOptions(null, ZoneOffset.UTC, null, ReadOptions.DateOrder.DMY, ',', Set.of("size"), null, null),
                "[['2025-02-01T00:00:00Z', 1.234, '6'], ['2025-02-01T00:00:00Z', 7.0, 'big'], ['2025-02-01T00:00:00Z', 1234.0, '5']]");
        assertRows(
                file,
                new ReadOptions(null, ZoneOffset.UTC, null, ReadOptions.DateOrder.MDY, '.', Set.of("size"), null, null),
                "[['2025-01-02T00:00:00Z', 1.234, '5'], ['2025-01-02T00:00:00Z', 7.0, 'big'], ['2025-01-02T00:00:00Z', 1234.0, '6']]");
    }

    @Test
    void aLaterDateSettlesTheOrderOfThoseBefore() throws Exception {
        try (ServedFiles files =
                serve("ts,n~" + ("01/02/2025," + "x".repeat(200) + "~").repeat(100_000) + "01/13/2025,x~")) {
            files.query("SELECT min(ts), max(ts) FROM d").hasRows("[['2025-01-02T00:00:00Z', '2025-01-13T00:00:00Z']]");
        }
    }

    @Test
    void aFileWithoutTimesIsWholeInEveryWindow() throws Exception {
        try (ServedFiles assets = serve("ip,owner~10.0.1.77,lab~10.9.9.9,nobody~");
                RunningService service = RunningService.withFiles(
                        List.of(assets.path, RunningService.follow("flows", RunningService.flowsFile())))) {
            ToolResult joined = service.client()
                    .execute("SELECT owner, count(*) FROM flows JOIN d ON src = ip GROUP BY 1")
                    .hasRows("[['lab', 16]]");
            assertThat(joined.notes()).contains("'d' has no time column, so the window does not apply");
        }
    }

    @Test
    void noRowIsTakenForAHeaderOrATitleAndNoStringForANumber() throws Exception {
        assertRows(
                "host,owner,~web,ann,~db,bob,retired~mail,cy,~",
                ReadOptions.DEFAULTS,
                "[['db', 'bob', 'retired'], ['mail', 'cy', null], ['web', 'ann', null]]");
        assertRows("url~/a~/b~/c;d=e~", ReadOptions.DEFAULTS, "[['/a'], ['/b'], ['/c;d=e']]");
        assertRows("Asset list, exported Monday~ip,owner~10.0.0.1,ann~", ReadOptions.DEFAULTS, "[['10.0.0.1', 'ann']]");
        assertRows("{\"v\": \"1.10\"}~{\"v\": \"1.1\"}~", ReadOptions.DEFAULTS, "[['1.1'], ['1.10']]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ", \"o\": {}"})
    void flatJsonIsReadAsNestedJsonIs(String nest) throws Exception {
        assertRows(
                """
  {"filename": "a\\"\\u00e9", "id.x": 18446744073709551616, "json": [1, {"k": 2}], "f": NaN, "File_Index": true%s}
  {"f": 1.50, "id.x": null, "select": "null"}
  """.formatted(nest),
                ReadOptions.DEFAULTS,
                "[['a\"é', '18446744073709551616', ['1', '{\"k\":2}'], null, true, null], [null, null, null, 1.5, null, null]]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
 Host Name,IP Address~printer,DHCP~web,10.0.0.1~db,10.0.0.2~       | 3
 SamAccountName,Department~al,IT~bo,HR~                            | 2
 Wer,Aktiv~al,True~bo,False~                                       | 2
 Netz,Art~fe80::/10,link~10.0.0.0/8,intern~                        | 2
 When,What~"Dec 31, 2025 12:00:00 PM",login~                       | 1
 indicator,first_seen,last_seen~evil.test,2025-12-01,2025-12-14 10:00:00~ | 1
 ts,te,took~2025-12-13 00:00:00,2025-12-13 00:00:05,00:00:05~      | 1
 ts,epoch~2025-12-13 00:00:01,7~                                   | 1
 """)
    void anOrdinaryListOrLogIsNotAmbiguous(String content, int rows) throws Exception {
        try (ServedFiles files = serve(content)) {
            files.query("SELECT count(*) FROM d").hasRows("[[" + rows + "]]");
        }
    }

    @Test
    void aQuotedCounterIsANumber() throws Exception {
        assertRows(
                "{\"InBytes\": \"900\", \"account\": \"9\"}~{\"InBytes\": \"10000\", \"account\": \"10\"}~",
                ReadOptions.DEFAULTS,
                "[[900, '9'], [10000, '10']]");
    }

    @Test
    void anAnswerAboutSampledFlowsSaysSo() throws Exception {
        try (ServedFiles files = serve("bytes,sampling_rate~1500,1000~")) {
            assertThat(files.query("SELECT sum(bytes) FROM d")
                            .hasRows("[[1500]]")
                            .notes())
                    .contains("multiply by greatest(sampling_rate, 1)");
        }
    }

    @Test
    void theMostColumnsThatADatasetMayHaveFitInTheMemoryOfAnImport() throws Exception {
        String header =
                IntStream.range(0, Dataset.MAX_FIELDS).mapToObj(i -> "k" + i).collect(joining(",", "", "~"));
        String rows = IntStream.range(0, 6000)
                .mapToObj(
                        n -> (n + ",x" + n + ",").repeat(Dataset.MAX_FIELDS / 2).replaceFirst(",$", "~"))
                .collect(joining());
        try (ServedFiles files = serve(header + rows)) {
            files.query("SELECT count(DISTINCT k1999), sum(k0) FROM d").hasRows("[[6000, 17997000]]");
        }
    }

    @Test
    void aHeaderAloneIsAnEmptyDataset() throws Exception {
        assertRows("ts,n~", ReadOptions.DEFAULTS, "[]");
    }

    @Test
    void oneLongTextWidensNoRecordAndIsFoundWhole() throws Exception {
        String longest = "é".repeat(400_000);
        try (ServedFiles files = serve(
                        "ts,url,n~" + "2026-01-01,/a,1~2026-01-01,,2~".repeat(50_000) + "2026-01-01," + longest
                                + ",3~2026-01-01,/b,4~",
                        ReadOptions.DEFAULTS);
                FilesAdapter adapter = new FilesAdapter(files.follower);
                RunningService overHd =
                        RunningService.withDatasets(List.of(adapter.dataset()), "HD_MCP_WHOLE_WINDOW_RECORDS=0")) {
            assertThat(files.snapshot().dataset().recordBytes()).isLessThan(32);
            for (McpClient client : List.of(files.client(), overHd.client())) {
                client.execute(
                                "SELECT length(url), ltrim(url, 'é'), count(*), min(n) FROM d GROUP BY url ORDER BY 4",
                                "")
                        .hasRows("[[2, '/a', 50000, 1], [null, null, 50000, 2], [400000, '', 1, 3], [2, '/b', 1, 4]]");
            }
            ToolResult found = overHd.client()
                    .execute("SELECT n FROM d WHERE url IN ('/b', '/c')", "")
                    .hasRows("[[4]]");
            assertThat(found.value().at("/fetched/0/records").asInt()).isEqualTo(1);
        }
    }

    @Test
    void timesFarApartAndOutOfOrderAreEachInTheirWindow() throws Exception {
        String rows = new Random(1)
                .ints(20_000, 0, 150_000_000)
                .mapToObj(ago -> (RunningService.START - ago) + "," + ago + "~")
                .collect(joining());
        long expected = new Random(1)
                .ints(20_000, 0, 150_000_000)
                .filter(ago -> ago > 1_000_000 && ago <= 9_000_000)
                .asLongStream()
                .sum();
        try (ServedFiles files = serve("ts,ago~" + rows);
                FilesAdapter adapter = new FilesAdapter(files.follower);
                RunningService overHd = RunningService.withDatasets(List.of(adapter.dataset()))) {
            for (McpClient client : List.of(files.client(), overHd.client())) {
                client.execute(
                                "SELECT sum(ago) FROM d",
                                "start_time: %d, end_time: %d"
                                        .formatted(RunningService.START - 9_000_000, RunningService.START - 1_000_000))
                        .hasRows("[[" + expected + "]]");
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ts,a~2026-01-01,"x~y"~~2026-01-01~2026-01-01~ | line 5: the line has fewer values than the 2
            ts,a~2026-01-01,1,2~2026-01-01,1,2~             | line 2: the line has more values than the 2

            host,owner~a,b~c,d~x,y,z~p,q,r~                 | line 4: the line has more values
            ts,n~2026-01-01,1~ts,n,m~2026-01-01,1,2~        | line 3: the line has more values
            evil.test~bad.test~                             | is not a header
            alice~bob~1234~carol~                           | line 1: 'alice' could be a header or a row
            alice,admin~bob,guest~                          | pass --header-line 1.
            evil.test,domain~bad.test,domain~               | could be a header or a row
            evil.site,phish~bad.test,c2~                    | could be a header or a row
            Gerät Nr,Netz~drucker,DHCP~web,10.0.0.1~        | could be a header or a title. Pass --header-line 1 or 2
            date,clock~2025-12-13 00:00:00,14:05 Uhr~2025-12-13 00:00:00,N/A~ | Pass --time-column date+clock
            date,received~2025-12-13,1765634700~            | Pass --time-column received
            ts,bytes~2026-01-01,1.2 M~2026-01-01,3.5 G~2026-01-01,900~ | line 2: column 'bytes' holds '1.2 M'
            ts,bytes~2026-01-01,900~2026-01-01,0900~        | line 3: column 'bytes' holds '0900'
            evil.test,domain,phish~bad.test,url,c2~         | could be a header or a row
            start_date,start_time~2025-12-13,14:05:00~      | --time-column DATE+CLOCK
            {"a":null,"a":5,"o":{"k":1}}~                   | line 1: the key 'a' is in the line twice
            {"o":{"a":1},"o":{"b":2}}~                      | line 1: the key 'o' is in the line twice
            d41d8cd98f00b204~e9800998ecf8427e~              | could be a header or a row
            day,at,n~2026-01-01,14:05,1~2026-01-01,,2~      | line 2: column 'day' has dates alone, and 'at' may have their time of day. Pass --time-column day+at;
            date,seen~2026-01-01,2026-01-01 14:05:00~       | Pass --time-column seen;
            date,time~2026-01-01,250~                       | column 'date_time' holds '2026-01-01 250'
            date,time,ts~2026-01-01,14:05,1767276300~       | any of date, time, ts
            ts,a~2026-01-01,"x"y~                           | line 2: a quote is out of place
            2026-01-01,10.0.0.1~2026-01-02,10.0.0.2~        | line 1: '2026-01-01,10.0.0.1' is not a header
            Report~2026-01-01,10.0.0.1~                     | is not a header

            ts,a~01/01/2026,1~01/02/2026,1~                 | line 3: column 'ts' holds '01/02/2026', which could be more than one day. Pass --date-order
            ts,a~13/01/2026,1~01/13/2026,1~                 | in the order of the others
            ts,a~2026-01-01,1~2026-02-30,1~                 | line 3: column 'ts' holds '2026-02-30', which is not a whole date
            ts,a~2026-01-01,1~Total,1~                      | line 3: column 'ts' holds 'Total'
            ts,a~46023.5,1~                                 | holds '46023.5'
            ts,a~2026010212,1~                              | holds '2026010212'
            ts,a~2026-01-01 00:00:00 CST,1~                 | holds '2026-01-01 00:00:00 CST'
            ts,a~2026-01-01,1~,2~                           | line 3: the line has no 'ts'
            ts;a~2026-01-01;7~2026-01-01;2.500~             | line 3: column 'a' holds '2.500', which could be more than one number. Pass --decimal-mark
            ts,a~2026-01-01,"5,000"~                        | --decimal-mark
            a,bytes~x,9~x,1000~x,12o~x,1~x,13o~ | line 4: column 'bytes' holds '12o', and most of its values are numbers
            a,bytes~x,9007199254740993~x,0.5~               | --text-column bytes
            a,seen~x,2026-01-01~x,2026-01-02~x,never~x,never~x,2026-01-03~ | line 4: column 'seen' holds 'never'
            opened,closed~2026-01-01,2026-01-02~            | any of opened, closed could be the time column. Name one with --time-column
            {"a":1}~{"a":~ | line 2: the line is not a whole JSON object
            {"a":1}~{"a":2} 3~                              | line 2: the line is not one JSON object
            ["10.0.0.0/8","192.0.2.1"]~                     | line 1: the line is not one JSON object
            src_ip~10.0.0.1~10.0.0.2~10.0.0.3~unknown~unknown~ | line 5: column 'src_ip' holds 'unknown', and more than 1% of its values are not addresses. Pass --text-column src_ip
            `#Fields: a b~1 2~#Fields: a b c~1 2 3~`        | line 3: the #Fields change
            192.0.2.1 - - [01/Jan/2026:00:00:00 +0000] 200~ | is not a header
            {"a":1}~{"a":{"b":1},"a_b":2}~                  | line 2: two of the line's keys would both be named 'a_b'
            {"ts":1767225600}~{"a":1}~                      | line 2: the line has no 'ts'
            """)
    void whatCannotBeReadRightlyIsNamed(String content, String cause) {
        assertThatThrownBy(() -> serve(content))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("f.log, line ", cause);
    }

    @Test
    void otherEncodingsAreNamed() throws Exception {
        Path file = folder.resolve("f.csv");
        for (Charset encoding : List.of(StandardCharsets.UTF_16, StandardCharsets.ISO_8859_1)) {
            ServedFiles.writeOldFile(file, "a,b\n1,é\n".getBytes(encoding));
            assertThatThrownBy(() -> new ServedFiles(file, ReadOptions.DEFAULTS, cacheFolder))
                    .hasMessageContainingAll("f.csv, line ", "not UTF-8");
        }
    }

    @Test
    void aDamagedZeekLogAndAnOverlongRecordAreNamed() {
        assertThatThrownBy(() -> serve(ZEEK_HEADER + "1.0~")).hasMessageContaining("line 4: the line has fewer values");
        assertThatThrownBy(() -> serve(ZEEK_HEADER + ZEEK_HEADER.replace("\tn", "\tm")))
                .hasMessageContaining("line 5: the #fields change");
        assertThatThrownBy(() -> serve("a,b~1,x~2," + "x".repeat(1_000_001) + "~"))
                .hasMessageContaining("line 3: the line's text values add up to more than 1 MB");
        assertThatThrownBy(() -> serve("a,b~1,x~2," + "x".repeat(5_000_000) + "~"))
                .hasMessageContaining("line 3: the line is longer than 2 MB");
    }
}
