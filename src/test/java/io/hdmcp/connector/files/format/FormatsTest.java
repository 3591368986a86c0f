package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.github.luben.zstd.Zstd;
import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.DataPath;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.localhd.files.FilesAdapter;
import io.hdmcp.model.SqlNames;
import io.hdmcp.runtime.Jdbc;
import io.hdmcp.testing.ExternalFiles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests each file format, from the bytes on disk to a tool's result. */
class FormatsTest {
    @TempDir
    private Path folder;

    @TempDir
    private Path cacheFolder;

    private ServedFiles serve(Path path) throws Exception {
        return new ServedFiles(path, ReadOptions.DEFAULTS, cacheFolder);
    }

    private static byte[] sample(String name) throws IOException {
        try (InputStream sample = FormatsTest.class.getResourceAsStream("/formats/" + name)) {
            return sample.readAllBytes();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            zeek-conn.log        | count(*), count(orig_bytes), sum(orig_bytes), sum(resp_ip_bytes), min(ts), max(ts), count_if(NOT id_orig_h <<= '0.0.0.0/0') | 8462, 7998, 5544199, 846259472, '2009-11-18T08:00:03.914398Z', '2009-11-19T07:59:07.414887Z', 160
            argus.csv.gz         | count(*), sum(TotBytes), min(StartTime) | 2989, 1513976, '2009-11-18T09:00:03.914398Z'
            suricata-eve.json.gz | count(*), count_if(event_type = 'flow'), sum(flow_bytes_toserver) FILTER (event_type = 'flow') | 1183, 21, 62146
            aws-vpcflow.log      | count(*), sum(bytes) | 17, 559
            aws-vpcflow.parquet  | count(*), sum(bytes), typeof(min(start)) | 7, 14516, 'TIMESTAMP'
            yosemite-temps.csv   | count(*), min(y), max(y), count_if(y IS NULL) | 18721, -8.4, 53.2, 12
            """)
    void aRealLogGivesItsKnownTotals(String file, String totals, String expected) throws Exception {
        try (ServedFiles files = serve(ExternalFiles.file("data/" + file))) {
            files.query("SELECT " + totals + " FROM d").hasRows("[[" + expected + "]]");
            assertThat(files.snapshot().dataset().timeSeries()).isTrue();
        }
    }

    /** nfdump.csv is what nfdump 1.7.1 printed for three made-up flows. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            nfdump.csv    | ts | sa <<= '10.0.0.0/31', ibyt, cl + td | [['2026-01-01T00:00:00Z', true, 1500, 2.5], ['2026-01-01T00:00:01Z', false, 3000, 2.5], ['2026-01-01T00:00:02Z', false, 4500000, 2.5]]
            aws.log       | start | account_id, srcaddr, bytes, "end" | [['2026-01-01T00:00:00Z', '012345678901', null, null, '2026-01-01T00:01:00Z'], ['2026-01-01T00:00:01Z', '012345678901', '10.0.0.1', 1500, '2026-01-01T00:01:01Z'], ['2026-01-01T00:00:02Z', 'unknown', '2001:db8::1', 3000, '2026-01-01T00:01:02Z']]
            argus.csv     | StartTime | SrcAddr, Sport, Dir, Dport | [['2026-01-01T00:00:00.250Z', '10.0.0.1', 40000, '<->', '443'], ['2026-01-01T00:00:01Z', '10.0.0.2', 8, '->', 'domain'], ['2026-01-01T00:00:02Z', '00:11:22:33:44:55', null, '->', '0']]
            zeek.log      | ts | id_orig_h, orig_bytes, local_orig, uri | [['2026-01-01T00:00:00.250001Z', '10.0.0.1', '18446744073709551615', true, '/a#b"'], ['2026-01-01T00:00:01Z', 'fe80::1', null, false, null]]
            zeek.json     | ts | id_orig_h, orig_bytes, local_orig, tunnel_parents | [['2026-01-01T00:00:00.250001Z', '10.0.0.1', 1500, true, []], ['2026-01-01T00:00:01Z', 'fe80::1', null, false, null]]
            suricata.json | timestamp | flow_id, flow_start, tcp_tcp_flags, dns, dns_answers, stats_decoder_pkts | [['2026-01-01T00:00:00.250Z', '9007199254740993', '2025-12-31T23:59:00Z', '13', null, null, null], ['2026-01-01T00:00:01Z', 2, null, null, null, ['{\\"ttl\\":5}'], null], ['2026-01-01T00:00:02Z', null, null, '1b', 'off', null, 7]]
            goflow2.json  | time_flow_start_ns | time_flow_end_ns, next_hop, as_path | [['2026-01-01T00:00:00.250Z', '2026-01-01T00:00:01Z', null, [64500]], ['2026-01-01T00:00:01Z', '2026-01-01T00:00:02Z', '10.0.0.254', []]]
            pmacct.json   | timestamp_start | ip_src >= '10.0.0.2', bytes | [['2026-01-01T00:00:00.250Z', false, 1500], ['2026-01-01T00:00:01Z', true, 3000]]
            """)
    void aFormatIsUnderstood(String file, String time, String columns, String rows) throws Exception {
        try (ServedFiles files = serve(ServedFiles.writeOldFile(folder.resolve(file), sample(file)))) {
            assertThat(files.snapshot().dataset().timeField().name()).isEqualTo(time);
            files.query("SELECT " + time + ", " + columns + " FROM d ORDER BY 1")
                    .hasRows(rows);
        }
    }

    /** Each file is a small example of a kind of real file that is easy to misread or to refuse by mistake. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            zeek-backslash.log     | count_if(path = '\\\\192.0.2.1\\ADMIN$'), count_if(path = 'café') | 1, 1
            zeek-partial-ip.log    | count_if(id_orig_h > '192.0.2.2'), count(*) | 2, 4
            zeek-smtp-date.log     | count(*), max(date) | 2, 'Sun, 1 Mar 2025 10:00:00 +0000'
            zeek-x509-exponent.log | max(certificate_not_valid_after) | '2046-01-19T18:40:00Z'
            zeek-near-1970.json    | min(ts), count(*) | '1970-01-01T00:00:12.500Z', 2
            zeekctl                | count(*) | 1
            iot23-labels.log       | list(label ORDER BY ts), list(tunnel_parents ORDER BY ts) | ['Benign', 'Malicious'], [null, []]
            gcp.jsonl              | max(jsonPayload_rtt_msec), sum(jsonPayload_bytes_sent) | 100, 1900
            azure-nsg.json         | count(*), sum(bytes_sent), sum(bytes_received), min(time), min(protocol), min(rule) | 3, 900, 1200, '2025-12-31T23:53:20Z', 6, 'r1'
            tsv-quote.tsv          | count(*), sum(bytes) | 4, 15
            list-drop.txt          | list(net ORDER BY net), max(note) | ['192.0.2.0/24', '198.51.100.0/24'], 'REF2'
            list-bare.netset       | count(*), count_if('198.51.100.7'::INET <<= net) | 2, 1
            list-meta.json         | count(*), count(cidr) | 2, 2
            compat.csv             | count_if(family(a) = 6), count_if(family(a) = 4) | 2, 1
            tshark.tsv             | min(frame_time), max(ip_src), max(ip_src_all) | '2025-03-01T09:00:00.123456Z', '192.0.2.1', ['192.0.2.1', '198.51.100.1']
            wireshark-relative.csv | count(*), max(Time) | 2, 0.25
            goflow-zero.json       | count(*), max(time_flow_start_ns) | 2, '2025-12-31T23:53:21Z'
            array.json             | count(*), sum(in_bytes) | 2, 30
            pretty.json            | count(*), sum(jsonPayload_bytes_sent) | 1, 10
            cic-dupcol.csv         | sum(Fwd_Header_Length), sum(Fwd_Header_Length_2) | 20, 20
            eve-nul.json           | count(*) | 1
            w3c-firewall.log       | min(date_time), sum(size) | '2025-03-01T10:00:00Z', 112
            forti.log              | max(date_time), sum(sentbyte), max(srcip) | '2025-03-01T10:00:02Z', 700, '192.0.2.3'
            """)
    void anEverydayFileGivesItsRightValues(String file, String totals, String expected) throws Exception {
        try (ServedFiles files = serve(ServedFiles.resource("cases/" + file))) {
            files.query("SELECT " + totals + " FROM d").hasRows("[[" + expected + "]]");
        }
    }

    /** In each file's content, ~ stands for a line break. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            firstSeen,duration,proto,srcAddr,srcPort,dstAddr,dstPort,packets,bytes,flows~2025-03-01 10:00:00.250,0.000,1,192.0.2.1,0,192.0.2.2,3.1,1,28,1~2025-03-01 10:00:01.000,0.000,1,192.0.2.1,0,192.0.2.2,3.10,1,28,1~ | dstPort | [769], [778]
            {"records":[{"category":"FlowLogFlowEvent","macAddress":"AB","flowRecords":{"flows":[{"aclID":"a","flowGroups":[{"rule":"r","flowTuples":["1740823200599,192.0.2.1,192.0.2.2,1,443,6,O,E,NX,3,767,2,1580","1740823201000,192.0.2.1,192.0.2.2,2,22,17,I,D,NX,0,0,0,0"]}]}]}}]} | time, protocol, decision, flow_state, encryption, bytes_received, acl_id, mac | ['2025-03-01T10:00:00.599Z', 6, 'A', 'E', 'NX', 1580, 'a', 'AB'], ['2025-03-01T10:00:01Z', 17, 'D', 'D', 'NX', 0, 'a', 'AB']
            {"records":[{"category":"NetworkSecurityGroupFlowEvent","properties":{"flows":[{"rule":"r","flows":[{"flowTuples":["1740823200,192.0.2.1,192.0.2.2,1,53,U,I,D"]}]}]}}]} | protocol, decision, bytes_sent | [17, 'D', null]
            {"Records": [{"n": 1}, {"n": 2}]} | n | [1], [2]
            {"records": [{"a": 1}], "n": 1}~{"records": [], "n": 2}~ | n, len(records) | [1, 1], [2, 0]
            {"records":[{"category":"NetworkSecurityGroupFlowEvent","properties":{"flows":[]}}]} | count(*), sum(bytes_sent) | [0, null]
            TIME=2025-03-01 10:00:01 USER=A B COMMAND=/bin/rm -r /srv~ | "TIME", "USER", COMMAND | ['2025-03-01T10:00:01Z', 'A B', '/bin/rm -r /srv']
            `<1>Mar 1 10:00:00 fw CEF:0|V|P|1.0|100|Failed for user=a \\| b|5|rt=1740823200000 msg=a\\=b c\\\\d src=192.0.2.1~` | rt, event_name = concat('Failed for user=a ', chr(124), ' b'), event_severity, msg = 'a=b c\\d', src | ['2025-03-01T10:00:00Z', true, 5, true, '192.0.2.1']
            `#Fields: n query~1 "x~2 a~3 q="~` | count(*), min(query) | [3, '\\"x']
            `# domains~a.example~b.example~` | indicator | ['a.example'], ['b.example']
            192.0.2.1~192.0.2.2~192.0.2.10 - 192.0.2.20~ | count(*), (SELECT count(*) FROM d_rejects) | [2, 1]
            host,comment~web,"one~two, three"~db,x~ | count(*), max(length(comment)) | [2, 14]
            {"ts":1,"id.orig_h":"::1","duration":"-","uri":"-"}~{"ts":2,"id.orig_h":"::1","duration":0.5}~ | duration, uri | [0.5, null], [null, '-']
            ip_start,ip_end~1200000000,1300000000~ | ip_end | [1300000000]
            {"ts":0.0,"level":"Reporter::INFO","message":"up","location":""}~ | ts | ['1970-01-01T00:00:00Z']
            [{"n": 1.10, "big": 18446744073709551616}]~[{"n": 2}] | n, big | [1.1, '18446744073709551616'], [2.0, null]
            {"n": 1,~ "m": 2}~{~"n": 3~} | n | [1], [3]
            <189>date=2025-03-01 time=11:00:00 eventtime=1740823200000000000 tz="+0100" logid="0000000013" type="traffic" subtype="forward" msg="a \\"b\\" c=d"~ | eventtime, logid, msg | ['2025-03-01T10:00:00Z', '0000000013', 'a \\"b\\" c=d']
            2025-03-01T10:00:00+00:00 fw kernel: [UFW BLOCK] IN=eth0 OUT= SRC=192.0.2.1 LEN=60 DF PROTO=UDP DPT=53 LEN=40~ | time_received, "OUT", SRC, LEN, LEN_2, flags | ['2025-03-01T10:00:00Z', null, '192.0.2.1', 60, 40, ['DF']]
            src=192.0.2.1, msg=Found an SQL injection, act=blocked~ | src, msg, act | ['192.0.2.1', 'Found an SQL injection', 'blocked']
            `#Version: 1.0~#Fields: date time c-ip cs(User-Agent)~2025-03-01\t10:00:00\t192.0.2.1\ta b~#Date: 2025-03-01 11:00:00~` | date_time, cs_User_Agent | ['2025-03-01T10:00:00Z', 'a b']
            No.,Time,Source,Destination~1,2025-03-01 10:00:00.5,192.0.2.1,Broadcast~ | Time, Destination | ['2025-03-01T10:00:00.500Z', 'Broadcast']
            Timestamp,Flow Duration,Flow IAT Mean~3/7/2017 08:55:58,1,1~3/7/2017 13:00:00,1,1~ | Timestamp | ['2017-07-03T08:55:58Z'], ['2017-07-03T13:00:00Z']
            `192.0.2.1\t8~2001:db8::1 # a host~# 2 entries~` | net, note | ['192.0.2.1', '8'], ['2001:db8::1', 'a host']
            ts,end_time,response_time~1740823200,1740823260000,1200000000~1740823201,0,1300000000~ | end_time, response_time | ['2025-03-01T10:01:00Z', 1200000000], [null, 1300000000]
            ts,n~2025-07-01 12:00:00 CEST,1~2025-07-01 12:00:00 EDT,2~ | ts | ['2025-07-01T10:00:00Z'], ['2025-07-01T16:00:00Z']
            """)
    void aVariantOfAFormatIsUnderstood(String content, String columns, String rows) throws Exception {
        try (ServedFiles files = serve(ServedFiles.writeOldFile(
                folder.resolve("f.log"), content.replace('~', '\n').getBytes(UTF_8)))) {
            files.query("SELECT " + columns + " FROM d ORDER BY 1").hasRows("[" + rows + "]");
        }
    }

    @Test
    void aTwelveHourClockIsRefusedUntilTheUserSaysWhichHoursAreInTheAfternoon() throws Exception {
        Path afternoon = ServedFiles.writeOldFile(
                folder.resolve("f.csv"), "Timestamp,Flow Duration,Flow IAT Mean\n7/7/2017 3:30,1,1\n".getBytes(UTF_8));
        assertThatThrownBy(() -> serve(afternoon)).hasMessageContainingAll("line 2", "--pm-before 8");
        Path day = ServedFiles.resource("cases/cic-12h.csv");
        assertThatThrownBy(() -> serve(day)).hasMessageContainingAll("line 5", "--pm-before 8");
        try (ServedFiles files = new ServedFiles(
                day, new ReadOptions(null, ZoneOffset.UTC, null, null, null, Set.of(), null, 8), cacheFolder)) {
            files.client()
                    .execute(
                            "SELECT count(*), max(Timestamp) FROM d",
                            "start_time: '2025-03-25T12:00:00Z', end_time: '2025-03-26T00:00:00Z'")
                    .hasRows("[[4, '2025-03-25T15:30:00Z']]");
        }
    }

    @Test
    void aColumnThatTsharkAlsoHasDoesNotCostAFileItsTimeColumn() throws Exception {
        try (ServedFiles files = serve(
                ServedFiles.writeOldFile(folder.resolve("f.csv"), "ts,frame_number\n1767225600,1\n".getBytes(UTF_8)))) {
            assertThat(files.snapshot().dataset().timeField().name()).isEqualTo("ts");
        }
    }

    @Test
    void aZoneNameWithSeveralMeaningsMustBeOneOfTheUsersZone() throws Exception {
        Path file =
                ServedFiles.writeOldFile(folder.resolve("f.csv"), "ts,n\n2025-01-01 00:00:00 CST,1\n".getBytes(UTF_8));
        assertThatThrownBy(() -> serve(file)).hasMessageContaining("--time-zone");
        try (ServedFiles files = new ServedFiles(
                file,
                new ReadOptions(null, ZoneId.of("Asia/Shanghai"), null, null, null, Set.of(), null, null),
                cacheFolder)) {
            files.query("SELECT ts FROM d").hasRows("[['2024-12-31T16:00:00Z']]");
        }
    }

    @Test
    void cloudLogsAreReadAsABucketLaysThemOutAndAsTheyAreSyncedAgain() throws Exception {
        String blob = Files.readString(ServedFiles.resource("cases/azure-nsg.json"));
        Path hour = ServedFiles.writeOldFile(
                folder.resolve("resourceId=/y=2025/m=12/d=31/h=23/m=00/macAddress=AB/PT1H.json"), blob.getBytes(UTF_8));
        try (ServedFiles files = serve(folder)) {
            files.query("SELECT count(*) FROM d").hasRows("[[3]]");
            String longer = blob.replace("1,600\"", "1,600\", \"1767225266,192.0.2.4,198.51.100.1,1,443,T,O,A,B,,,,\"");
            Files.writeString(hour.resolveSibling("PT1H.json_.gstmp"), longer.substring(0, 300));
            Files.writeString(hour, longer);
            await().untilAsserted(() ->
                    files.query("SELECT count(*), count(bytes_sent) FROM d").hasRows("[[4, 3]]"));
        }
        ServedFiles.writeOldFile(hour, blob.substring(0, 400).getBytes(UTF_8));
        assertThatThrownBy(() -> serve(folder)).hasMessageContainingAll("PT1H.json, line 1", "cut short");
    }

    @Test
    void filesOfUnrelatedShapesAreRefusedAndOnlyANameMakesAFileACopy() throws Exception {
        ServedFiles.writeOldFile(folder.resolve("a.csv"), "host,n\nfw1,1\n".getBytes(UTF_8));
        ServedFiles.writeOldFile(folder.resolve("b.csv"), "host,n\nfw1,1\nfw2,7\n".getBytes(UTF_8));
        ServedFiles.writeOldFile(folder.resolve("b.csv.1"), "host,n\nfw1,1\nfw2,7\n".getBytes(UTF_8));
        try (ServedFiles files = serve(folder)) {
            assertThat(files.query("SELECT sum(n) FROM d").hasRows("[[9]]").notes())
                    .contains("b.csv.1 is not counted", "Both are counted");
        }
        ServedFiles.writeOldFile(folder.resolve("c.csv"), "ip,owner,site\n10.0.0.1,lab,1\n".getBytes(UTF_8));
        assertThatThrownBy(() -> serve(folder))
                .hasMessageContainingAll("a.csv and ", "c.csv are different kinds of file");

        ServedFiles.writeOldFile(
                folder.resolve("app-2025-03-01.json"), "{\"a\": 1, \"b\": 1, \"c\": 1}\n".getBytes(UTF_8));
        ServedFiles.writeOldFile(
                folder.resolve("app-2025-03-02.json"), "{\"a\": 2, \"d\": 1, \"e\": 1}\n".getBytes(UTF_8));
        try (ServedFiles rotations = serve(folder.resolve("app*"))) {
            rotations.query("SELECT sum(a) FROM d").hasRows("[[3]]");
        }
    }

    @Test
    void arraysAreListsOfTheirElementsType() throws Exception {
        String lines = """
                {"n": 1, "answers": ["192.0.2.30", "a.example"], "ips": ["192.0.2.3", "::1"], "ttls": [1, 2.5], "ok": [true, null], "big": [18446744073709551616], "at": ["2025-01-01T00:00:00Z"]}
                {"n": 2, "answers": ["192.0.2.3"], "ips": "192.0.2.4", "ttls": []}
                {"n": 3}
                """;
        Path file = ServedFiles.writeOldFile(folder.resolve("f.json"), lines.getBytes(UTF_8));
        try (ServedFiles files = new ServedFiles(
                        file,
                        new ReadOptions("none", ZoneOffset.UTC, null, null, null, Set.of(), null, null),
                        cacheFolder);
                FilesAdapter adapter = new FilesAdapter(files.follower);
                RunningService overHd = RunningService.withDatasets(List.of(adapter.dataset()))) {
            assertThat(files.columns())
                    .isEqualTo(
                            "n BIGINT, answers VARCHAR[], ips ADDRESS[], ttls DOUBLE[], ok BOOLEAN[], big HUGEINT[], at TIMESTAMP[]");
            files.query("SELECT n FROM d WHERE '192.0.2.3' IN answers").hasRows("[[2]]");
            files.query("SELECT n FROM d WHERE '192.0.2.3' IN ips").hasRows("[[1]]");
            files.query("SELECT n, ip FROM d, unnest(ips) AS t(ip) WHERE ip <<= '192.0.2.0/24' ORDER BY n")
                    .hasRows("[[1, '192.0.2.3'], [2, '192.0.2.4']]");
            files.query("SELECT ttls, ok, big, d.at FROM d ORDER BY n")
                    .hasRows(
                            "[[[1.0, 2.5], [true, null], ['18446744073709551616'], ['2025-01-01T00:00:00Z']], [[], null, null, null], [null, null, null, null]]");
            overHd.client()
                    .execute("SELECT ips = '[\"192.0.2.3\",\"::1\"]', ttls, ok FROM d WHERE n = 1", "")
                    .hasRows("[[true, '[1.0,2.5]', '[true,null]']]");
        }
        try (ServedFiles files = new ServedFiles(
                file,
                new ReadOptions("none", ZoneOffset.UTC, null, null, null, Set.of("ttls"), null, null),
                cacheFolder)) {
            files.query("SELECT ttls FROM d WHERE n = 1").hasRows("[['[1,2.5]']]");
        }
    }

    @Test
    void keysThatKeepAppearingMakeFewSegments() throws Exception {
        String lines = IntStream.range(0, 40_000)
                .mapToObj(i -> "{\"n\": %d, \"k%d\": [%1$d]}\n".formatted(i, i / 1000))
                .collect(joining());
        try (ServedFiles files = serve(ServedFiles.writeOldFile(folder.resolve("f.json"), lines.getBytes(UTF_8)))) {
            files.query("SELECT count(*), count(k0), count(k39), max(k39) FROM d")
                    .hasRows("[[40000, 1000, 1000, [39999]]]");
            assertThat(files.snapshot().segments()).hasSizeLessThan(20);
        }
    }

    @Test
    void compressedFilesAreKnownByTheirContentAndReadToTheirLastMember() throws Exception {
        ByteArrayOutputStream members = new ByteArrayOutputStream();
        members.write(ServedFiles.gzip("ts,n\n2026-01-01,1\n".getBytes(UTF_8)));
        members.write(ServedFiles.gzip("2026-01-01,20".getBytes(UTF_8)));
        ServedFiles.writeOldFile(folder.resolve("a.GZ.1"), members.toByteArray());
        ServedFiles.writeOldFile(
                folder.resolve("b"), Zstd.compress("{\"ts\": 1767225600, \"N\": 300}\n".getBytes(UTF_8)));
        try (ServedFiles files = serve(folder)) {
            files.query("SELECT count(*), sum(n) FROM d").hasRows("[[3, 321]]");
        }
    }

    @Test
    void aCompressedFileThatIsCutShortIsNamed() throws Exception {
        byte[] whole = ServedFiles.gzip(sample("nfdump.csv"));
        Path file = ServedFiles.writeOldFile(folder.resolve("a.gz"), Arrays.copyOf(whole, whole.length - 30));
        assertThatThrownBy(() -> serve(file)).hasMessageContainingAll("a.gz: ", "cut short");
        whole = Zstd.compress(sample("nfdump.csv"));
        ServedFiles.writeOldFile(file, Arrays.copyOf(whole, whole.length - 30));
        assertThatThrownBy(() -> serve(file)).hasMessageContainingAll("a.gz: ", "cut short");
    }

    @Test
    void parquetKeepsItsTypesAcrossRowGroupsAndIsFlattened() throws Exception {
        // DuckDB could mistake this file's name for a glob pattern, and its folder for a Hive partition.
        Path file = Files.createDirectories(folder.resolve("k=v")).resolve("it's [1]*.parquet");
        try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:")) {
            Jdbc.execute(duckdb, """
                    COPY (SELECT make_timestamp(1767225600000000 + range) AS seen, range AS n, 18446744073709551615::UBIGINT AS big, '007' AS code,
                      {'src ip': '10.0.0.1', 'in': {'ok': true}} AS "a.b", [1, 2] AS list, 0.1::FLOAT AS share, 2.50::DECIMAL(4, 2) AS price
                    FROM range(450000)) TO %s""".formatted(SqlNames.literal(file.toString())));
        }
        try (ServedFiles files = serve(file)) {
            assertThat(files.columns())
                    .isEqualTo(
                            "seen TIMESTAMP, n BIGINT, big HUGEINT, code VARCHAR, a_b_src_ip ADDRESS, a_b_in_ok BOOLEAN, list BIGINT[], share DOUBLE, price DOUBLE");
            files.query("SELECT count(*), count(DISTINCT n), max(COLUMNS(*)) FROM d")
                    .hasRows(
                            "[[450000, 450000, '2026-01-01T00:00:00.449999Z', 449999, '18446744073709551615', '007', '10.0.0.1', true, [1, 2], 0.1, 2.5]]");
        }
    }

    @Test
    void filesOfDifferentFormatsAreUnitedByName() throws Exception {
        ServedFiles.writeOldFile(folder.resolve("a/conn.log"), sample("zeek.log"));
        ServedFiles.writeOldFile(folder.resolve("b/conn.json"), sample("zeek.json"));
        ServedFiles.writeOldFile(
                folder.resolve("c.csv"), "ID_ORIG_P,ts,extra\n0.5,2026-01-01T00:00:05Z,x\n".getBytes(UTF_8));
        ServedFiles.writeOldFile(folder.resolve(".conn.log.swp"), new byte[] {0, 1});
        try (ServedFiles files = serve(folder)) {
            files.query(
                            "SELECT count(*), sum(id_orig_p), sum(orig_bytes), count(extra), count(DISTINCT id_orig_h), count_if(local_orig) FROM d")
                    .hasRows("[[5, 160002.5, '18446744073709553115', 1, 2, 2]]");
            assertThat(files.client().call("describe_hd", "").text())
                    .contains(
                            "3 files",
                            "a Zeek log (Zeek's TSV), and a Zeek log (JSON lines), and CSV",
                            "partly different columns",
                            "The time is in ts, read as UTC");
        }
        try (ServedFiles files = serve(folder.resolve("**/c*.{csv,json}"))) {
            files.query("SELECT count(*) FROM d").hasRows("[[3]]");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "logs/zeek-conn.log.gz, zeek_conn, logs/zeek-conn.log.gz",
        "my conn=a=b.log, my_conn, a=b.log",
        "day/k=v/x.csv, x, day/k=v/x.csv",
        "logs/flows-*.csv, flows, logs/flows-*.csv",
        "logs/**/*.gz, logs, logs/**/*.gz",
        "src/, src, src"
    })
    void theNameComesFromTheArgumentOrThePath(String argument, String name, String path) {
        assertThat(DataPath.parse(argument))
                .extracting(DataPath::name, DataPath::path)
                .containsExactly(name, Path.of(path));
    }
}
