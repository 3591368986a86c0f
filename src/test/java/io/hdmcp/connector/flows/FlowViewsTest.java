package io.hdmcp.connector.flows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.testing.ExternalFiles;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Tests the flow view of each file format. In the made-up logs, 10.0.0.1:40000 sends 3 packets (300 bytes) to
 * 192.0.2.9:443, and receives 2 packets (2,000 bytes).
 */
class FlowViewsTest {
    private static final String FORWARD = "'10.0.0.1', '192.0.2.9', 40000, 443, 6, %s, 3, 300";
    private static final String REVERSE = "'192.0.2.9', '10.0.0.1', 443, 40000, 6, %s, 2, 2000";
    private static final String TIMES = "'2026-01-01T00:00:00Z', '2026-01-01T00:01:30Z', ";

    @TempDir
    private Path folder;

    private ServedFiles serve(String content) throws Exception {
        return serve(ServedFiles.writeOldFile(folder.resolve("log"), content.getBytes(UTF_8)));
    }

    private ServedFiles serve(Path file) throws Exception {
        return new ServedFiles(
                file, ReadOptions.DEFAULTS, folder.resolve("cache"), "HD_MCP_QUERIES_PATH=conf/queries.yaml");
    }

    private static String both(String times, Integer forwardFlags, Integer reverseFlags) {
        return "[[" + times + FORWARD.formatted(forwardFlags) + "], [" + times + REVERSE.formatted(reverseFlags) + "]]";
    }

    static Stream<Arguments> formats() {
        String gcp = """
                {"jsonPayload":{"reporter":"%s","bytes_sent":"%s","packets_sent":"%s","start_time":"2026-01-01T00:00:0%sZ","end_time":"2026-01-01T00:01:30Z",\
                "connection":{"src_ip":"%s","dest_ip":"%s","src_port":%s,"dest_port":%s,"protocol":6}}}
                """;
        String azure = """
                {"category":"NetworkSecurityGroupFlowEvent","properties":{"flows":[{"rule":"r","flows":[{"mac":"%s","flowTuples":[\
                "1767225590,10.0.0.1,192.0.2.9,40000,443,T,O,A,B,,,,","1767225600,10.0.0.1,192.0.2.9,40000,443,T,O,A,E,3,300,2,2000"]}]}]}}""";
        return Stream.of(
                Arguments.of("Zeek", both(TIMES, 19, 22), """
                        {"ts":1767225600,"id.orig_h":"10.0.0.1","id.orig_p":40000,"id.resp_h":"192.0.2.9","id.resp_p":443,"proto":"tcp","duration":90,\
                        "conn_state":"RSTR","history":"ShADFr","orig_bytes":1,"orig_pkts":3,"orig_ip_bytes":300,"resp_pkts":2,"resp_ip_bytes":2000}
                        """),
                Arguments.of("Suricata", both(TIMES, 27, 18), """
                        {"timestamp":"2026-01-01T00:00:05Z","flow_id":1,"event_type":"alert","src_ip":"10.0.0.1","dest_ip":"192.0.2.9","flow":{"pkts_toserver":1,"bytes_toserver":99,"start":"2026-01-01T00:00:00Z"}}
                        {"timestamp":"2026-01-01T00:11:00Z","flow_id":1,"event_type":"flow","src_ip":"10.0.0.1","src_port":40000,"dest_ip":"192.0.2.9","dest_port":443,"proto":"TCP",\
                        "flow":{"pkts_toserver":3,"pkts_toclient":2,"bytes_toserver":300,"bytes_toclient":2000,"start":"2026-01-01T00:00:00Z","end":"2026-01-01T00:01:30Z"},\
                        "tcp":{"tcp_flags_ts":"1b","tcp_flags_tc":"12"}}
                        {"timestamp":"2026-01-01T00:11:00Z","flow_id":1,"event_type":"netflow","src_ip":"10.0.0.1","dest_ip":"192.0.2.9","netflow":{"pkts":3,"bytes":300,"start":"2026-01-01T00:00:00Z","end":"2026-01-01T00:01:30Z"}}
                        """),
                Arguments.of("Suricata's netflow events", "[[" + TIMES + FORWARD.formatted(27) + "]]", """
                        {"timestamp":"2026-01-01T00:11:00Z","flow_id":1,"event_type":"netflow","src_ip":"10.0.0.1","src_port":40000,"dest_ip":"192.0.2.9","dest_port":443,"proto":"TCP",\
                        "netflow":{"pkts":3,"bytes":300,"start":"2026-01-01T00:00:00Z","end":"2026-01-01T00:01:30Z"},"tcp":{"tcp_flags":"1b"}}
                        """),
                Arguments.of("nfdump", both(TIMES, 27, null), """
                        ts,te,td,sa,da,sp,dp,pr,flg,ipkt,ibyt,opkt,obyt
                        2026-01-01 00:00:00,2026-01-01 00:01:30,90.000,10.0.0.1,192.0.2.9,40000,443,TCP,...AP.SF,3,300,2,2000
                        """),
                Arguments.of("Argus", both(TIMES, null, null), """
                        StartTime,Dur,Proto,SrcAddr,Sport,Dir,DstAddr,Dport,TotPkts,TotBytes,SrcPkts,SrcBytes
                        2026-01-01 00:00:00,90.0,tcp,10.0.0.1,40000,  ->,192.0.2.9,https,5,2300,3,300
                        """),
                Arguments.of("goflow2", both(TIMES, 2, 18), """
                        {"time_received_ns":1767225700000000000,"time_flow_start_ns":1767225600000000000,"time_flow_end_ns":1767225690000000000,"sampling_rate":0,\
                        "src_addr":"10.0.0.1","dst_addr":"192.0.2.9","src_port":40000,"dst_port":443,"proto":"TCP","tcp_flags":2,"packets":3,"bytes":300}
                        {"time_received_ns":1767225700000000000,"time_flow_start_ns":1767225600000000000,"time_flow_end_ns":1767225690000000000,"sampling_rate":2,\
                        "src_addr":"192.0.2.9","dst_addr":"10.0.0.1","src_port":443,"dst_port":40000,"proto":"TCP","tcp_flags":18,"packets":1,"bytes":1000}
                        """),
                Arguments.of("pmacct", "[[" + TIMES + FORWARD.formatted(24) + "]]", """
                        {"ip_src":"10.0.0.1","ip_dst":"192.0.2.9","port_src":40000,"port_dst":443,"tcp_flags":"24","ip_proto":"tcp","sampling_rate":3,\
                        "timestamp_start":"2026-01-01 00:00:00.000000","timestamp_end":"2026-01-01 00:01:30.000000","packets":1,"bytes":100}
                        """),
                Arguments.of("AWS", both(TIMES, null, null), """
                        version interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status
                        2 eni-a - - - - - - - 1767225600 1767225690 - NODATA
                        2 eni-a 10.0.0.1 192.0.2.9 40000 443 6 3 300 1767225607 1767225695 ACCEPT OK
                        2 eni-b 10.0.0.1 192.0.2.9 40000 443 6 3 300 1767225600 1767225690 ACCEPT OK
                        2 eni-a 192.0.2.9 10.0.0.1 443 40000 6 2 2000 1767225600 1767225690 ACCEPT OK
                        """),
                Arguments.of(
                        "Google Cloud",
                        both(TIMES, null, null),
                        gcp.formatted("SRC", 300, 3, 0, "10.0.0.1", "192.0.2.9", 40000, 443)
                                + gcp.formatted("DEST", 290, 3, 1, "10.0.0.1", "192.0.2.9", 40000, 443)
                                + gcp.formatted("DEST", 2000, 2, 0, "192.0.2.9", "10.0.0.1", 443, 40000)),
                Arguments.of(
                        "Azure",
                        both("'2026-01-01T00:00:00Z', null, ", null, null),
                        "{\"records\":[" + azure.formatted("00005E005301") + "," + azure.formatted("00005E005302")
                                + "]}"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("formats")
    void eachFormatGivesTheSameFlowsAndAnswersTheShippedQueries(String format, String rows, String content)
            throws Exception {
        try (ServedFiles served = serve(content)) {
            McpClient client = served.client();
            // Suricata's event was logged after this window.
            String window = "start_time: 1767225600, end_time: 1767225900";
            ToolResult all = client.execute("FROM d_flows ORDER BY src", window).hasRows(rows);
            assertThat(all.notes()).as(format).isEqualTo("[]");
            client.followUp("FROM d_flows ORDER BY src", all.fetchId()).hasRows(rows);
            client.execute("SELECT count(*) FROM d_flows", "start_time: 1767225601")
                    .hasRows(format.matches("AWS|Google.*") ? "[[1]]" : "[[0]]");
            assertThat(client.describe("dataset: 'd_flows'")
                            .value()
                            .at("/proxies/0/views/0/columns")
                            .findValuesAsText("type"))
                    .isEqualTo(all.value().get("columns").findValuesAsText("type"));
            assertThat(client.describe("dataset: 'd'")
                            .value()
                            .at("/proxies/0/datasets/0/notes")
                            .toString())
                    .contains("query the view d_flows");

            assertThat(client.call("top_talkers", window + ", network: '10.0.0.0/8'")
                            .text())
                    .contains("[[\"10.0.0.1\",300,3,1,100.0]]");
            Map<String, String> others = Map.of(
                    "host_peers",
                    "host: '10.0.0.1'",
                    "port_users",
                    "port: 443",
                    "traffic_by_minute",
                    "network: '10.0.0.1'",
                    "billing_percentile",
                    "network: '10.0.0.1'",
                    "find_long_connections",
                    "min_minutes: 0",
                    "find_new_destinations",
                    "recent_minutes: 0");
            for (Map.Entry<String, String> query : others.entrySet()) {
                client.call(query.getKey(), window + ", " + query.getValue()).has("total_rows: 1");
            }
            for (String hunt : List.of("find_sweeps", "find_beacons", "find_large_uploads")) {
                client.call(hunt, window).hasRows("[]");
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"eni-a, eni-b", "eni-b, eni-a"})
    void ofTwoObserversTheOneThatLoggedMoreCounts(String whole, String partial) throws Exception {
        String row = "2 %s 10.0.0.1 10.0.0.2 40000 443 6 10 1000 %d %2$d ACCEPT OK\n";
        StringBuilder log = new StringBuilder(
                "version interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status\n");
        for (int minute = 0; minute < 20; minute++) {
            log.append(row.formatted(whole, 1767225600 + 60 * minute));
        }
        // An hour later, only the second interface logs a larger flow with the same ports. That flow must not decide
        // which interface counts for the earlier flow.
        log.append(row.formatted(partial, 1767226203))
                .append(row.formatted(partial, 1767229800).repeat(30));
        try (ServedFiles served = serve(log.toString())) {
            served.query("SELECT sum(bytes) FROM d_flows").hasRows("[[50000]]");
            served.query("SELECT sum(byts) FROM d_flows")
                    .failsWith("INVALID_SQL", "The columns of d_flows are: ts, end_ts, src,");
        }
    }

    @Test
    void aDownloadIsNoSweepWhereTheLogHasNoAck() throws Exception {
        StringBuilder log = new StringBuilder(
                "interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status tcp-flags\n");
        for (int host = 1; host <= 25; host++) {
            log.append("""
                    eni-a 10.0.0.1 192.0.2.%1$d 40000 443 6 5000 270000 1767225600 1767225660 ACCEPT OK 2
                    eni-a 192.0.2.%1$d 10.0.0.1 443 40000 6 10000 14000000 1767225600 1767225660 ACCEPT OK 18
                    eni-a 10.0.0.2 192.0.2.%1$d 40000 443 6 1 44 1767225600 1767225660 ACCEPT OK 2
                    eni-a 192.0.2.%1$d 10.0.0.2 443 40000 6 1 44 1767225600 1767225660 ACCEPT OK 18
                    """.formatted(host));
        }
        try (ServedFiles served = serve(log.toString())) {
            served.client()
                    .call("find_sweeps", "start_time: 1767225600")
                    .hasRows("[['10.0.0.2', 443, 25, '2026-01-01T00:00:00Z', '2026-01-01T00:00:00Z']]");
        }
    }

    @Test
    void aDownloadIsNoSweepWhereTheLogHasOnlyBytes() throws Exception {
        StringBuilder log = new StringBuilder("ts,src,dst,dst_port,protocol,bytes\n");
        for (int host = 1; host <= 25; host++) {
            log.append("""
                    2026-01-01T00:00:00Z,10.0.0.1,192.0.2.%1$d,443,6,5000000
                    2026-01-01T00:00:00Z,10.0.0.2,192.0.2.%1$d,443,6,44
                    """.formatted(host));
        }
        try (ServedFiles served = serve(log.toString())) {
            served.client()
                    .call("find_sweeps", "start_time: 1767225600")
                    .hasRows("[['10.0.0.2', 443, 25, '2026-01-01T00:00:00Z', '2026-01-01T00:00:00Z']]");
        }
    }

    @Test
    void theShippedQueriesDoWithoutPacketsAndFlags() throws Exception {
        try (ServedFiles served = serve("ts,src,dst,bytes\n2026-01-01T00:00:00Z,10.0.0.1,192.0.2.9,5\n")) {
            served.client().call("top_talkers", "start_time: 1767225600").hasRows("[['10.0.0.1', 5, null, 1, 100.0]]");
            served.client()
                    .call("top_talkers", "start_time: 1767225600, dataset: 'e'")
                    .failsWith("INVALID_ARGUMENT", "'e' has no flows");
        }
    }

    @Test
    void zeeksHistoryOfUdpGivesNoTcpFlags() throws Exception {
        try (ServedFiles served = serve("""
                {"ts":1767225600,"id.orig_h":"10.0.0.1","id.resp_h":"10.0.0.2","proto":"udp","conn_state":"SF","history":"Dd","orig_pkts":1,"resp_pkts":1}
                """)) {
            served.query("SELECT tcp_flags FROM d_flows").hasRows("[[0], [0]]");
        }
    }

    @Test
    void aDirectionWithNoPacketsHasNoRowAndIcmpOverIpv6IsProtocol58() throws Exception {
        try (ServedFiles served = serve("""
                {"ts":1767225600,"id.orig_h":"fe80::1","id.resp_h":"ff02::2","proto":"icmp","conn_state":"OTH","orig_pkts":1,"orig_ip_bytes":56,"resp_pkts":0,"resp_ip_bytes":0}
                """)) {
            ToolResult result = served.query("SELECT src, protocol, end_ts, dst_port FROM d_flows")
                    .hasRows("[['fe80::1', 58, null, null]]");
            assertThat(result.notes()).contains("every row has NULL for end_ts and dst_port");
        }
    }

    @Test
    void theSamplingAdviceIsRightForARateOfZeroAndIsNotGivenForTheView() throws Exception {
        try (ServedFiles served = serve(
                "{\"time_received\":1767225600,\"time_flow_start\":1767225600,\"sampling_rate\":0,\"bytes\":7}\n")) {
            String factor = served.query("FROM d").notes().replaceFirst(".*multiply by (.*\\)),.*", "$1");
            served.query("SELECT sum(bytes * " + factor + ") FROM d").hasRows("[[7]]");
            assertThat(served.query("SELECT sum(bytes) FROM d_flows")
                            .hasRows("[[7]]")
                            .notes())
                    .doesNotContain("multiply");
        }
    }

    @Test
    void aPortNameThatIsUnknownFailsOnlyTheQueriesOfPorts() throws Exception {
        try (ServedFiles served = serve(
                "StartTime,Proto,SrcAddr,Sport,Dir,DstAddr,Dport,TotBytes\n2026-01-01 00:00:00,tcp,10.0.0.1,1,->,10.0.0.2,acme-sync,60\n")) {
            assertThat(served.query("SELECT sum(bytes) FROM d_flows")
                            .hasRows("[[60]]")
                            .notes())
                    .contains("both directions");
            served.query("SELECT count(*) FROM d_flows WHERE dst_port = 443").failsWith("INVALID_SQL", "acme-sync");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            zeek-conn.log        | SELECT sum(bytes) - (SELECT sum(orig_ip_bytes) FROM d) FROM d_flows | 846259472
            suricata-eve.json.gz | SELECT sum(bytes) FROM d_flows WHERE src = '192.168.168.100'        | 62146
            argus.csv.gz         | SELECT sum(bytes) FROM d_flows                                      | 1513976
            aws-vpcflow.log      | SELECT sum(bytes) FROM d_flows                                      | 559
            aws-vpcflow.parquet  | SELECT sum(bytes) FROM d_flows                                      | 14516
            aws-vpcflow.log      | SELECT epoch(max("end" - start)) <= 60 FROM d                       | true
            """)
    void realLogsGiveTheirKnownTotals(String file, String sql, String value) throws Exception {
        try (ServedFiles served = serve(ExternalFiles.file("data/" + file))) {
            served.query(sql).hasRows("[[" + value + "]]");
        }
    }

    @Test
    void aLongDownloadInARealLogIsNotMissedSilently() throws Exception {
        try (ServedFiles served = serve(ExternalFiles.file("data/zeek-conn.log"))) {
            String sql = "SELECT count(*) FROM d_flows WHERE src = '137.226.34.227'";
            String window = "start_time: '2009-11-19T01:35:00Z', end_time: '2009-11-19T01:55:00Z'";
            assertThat(served.client().execute(sql, window).hasRows("[[0]]").notes())
                    .contains("At least 2 records", "window_by: active");
            served.client().execute(sql, window + ", window_by: 'active'").hasRows("[[1]]");
        }
    }
}
