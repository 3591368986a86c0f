package io.hdmcp.query;

import static io.hdmcp.testing.TestJson.json;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.RecordLayoutBuilder;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.MemorySnapshot;
import io.hdmcp.testing.ScriptedProxy;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Tests which records are fetched from a window too large to fetch whole, and what explain_hd_query reports. */
class PushdownTest {
    private static final long START = RunningService.START;
    private static final String WINDOW = "start_time: " + START + ", end_time: " + (START + 4000);
    private static final int BATCHES = 400;
    private static final int BATCH_RECORDS = 50_000;

    private static List<VersionedDataset> datasets;

    @AutoClose
    private static RunningService service;

    /** Serves 20 million records in ten-second batches, divided equally among 1,000 hosts. */
    @BeforeAll
    static void start() throws Exception {
        RecordLayoutBuilder layout = new RecordLayoutBuilder(0);
        Field time = layout.add("ts", FieldType.UINT16, 2, false, TimeUnit.MILLISECONDS, "");
        layout.add("src", FieldType.IPV4, "");
        layout.add("port", FieldType.UINT16, "");
        ByteBuffer batch = ByteBuffer.allocate(BATCH_RECORDS * 8).order(LITTLE_ENDIAN);
        for (int i = 0; i < BATCH_RECORDS; i++) {
            batch.putShort((short) (i / 5)).putInt(0x0a000000 + i % 1000).putShort((short) (i / 1000));
        }
        NavigableMap<Long, byte[]> batches = new TreeMap<>();
        LongStream.range(0, BATCHES).forEach(i -> batches.put(START + i * 10, batch.array()));
        datasets = List.of(VersionedDataset.of(new MemorySnapshot(layout.dataset("flows", "", time, 10), batches)));
        service = RunningService.withDatasets(datasets, RunningService.NOTHING_CACHED);
    }

    private static JsonNode explain(RunningService on, String sql, String arguments) throws Exception {
        return on.client().callAsync("explain_hd_query", sql, arguments).get().value();
    }

    @Test
    void oneHostInAThousandMovesOneRecordInAThousand() throws Exception {
        JsonNode analyzed =
                explain(service, "SELECT sum(port) FROM flows WHERE src = '10.0.0.7'", WINDOW + ", analyze: true");
        assertThat(analyzed.at("/datasets/0").toString()).isEqualTo(json("""
                {dataset: 'flows', window_batches: 400, window_records: 20000000, batches: 400, estimated_records: 20000000,
                 estimated_bytes: 160000000, pushed_filter: "src = '10.0.0.7'", pushed_grouping: null, grouping_reason: 'This store cannot aggregate.',
                 pushed_columns: null, columns_reason: 'This store always sends whole records.', remaining_filter: [], records_examined: 20000000,
                 records_returned: 20000, bytes_returned: 160000, records_held: 20000}""").toString());
        assertThat(analyzed.get("plan").toString())
                .contains("UNGROUPED_AGGREGATE (1 rows", "Table: flows")
                .doesNotContain("UUID");
        service.client()
                .followUp("SELECT count(*) FROM flows WHERE src = '10.0.0.7'", "fetch_id: " + analyzed.get("fetch_id"))
                .hasRows("[[20000]]");
    }

    @Test
    void aFollowUpIsAnsweredOnlyIfEveryReferenceImpliesTheFilter() throws Exception {
        McpClient client = service.client();
        String fetch = client.execute("SELECT count(*) FROM flows WHERE src <<= '10.0.0.4/30' AND port < 10", WINDOW)
                .hasRows("[[16000]]")
                .fetchId();
        client.followUp(
                        "SELECT count(*) FROM flows WHERE src IN ('10.0.0.4', '10.0.0.7') AND port BETWEEN 1 AND 9.5",
                        fetch)
                .hasRows("[[7200]]");
        for (String sql : List.of(
                "SELECT count(*) FROM flows",
                "SELECT count(*) FROM flows WHERE src = '10.0.0.4'",
                "SELECT count(*) FROM flows WHERE src = '10.0.0.8' AND port = 1",
                "SELECT count(*) FROM flows WHERE src = '10.0.0.4' AND port <= 10",
                "SELECT count(*) FROM flows WHERE src = '10.0.0.4' AND port = 1 AND ts = (SELECT max(ts) FROM flows)")) {
            client.followUp(sql, fetch)
                    .failsWith(
                            "NOT_FETCHED",
                            "where src <<= '10.0.0.4/30' AND port <= 9",
                            "Call execute_hd_query with {\"proxy_name\":\"demo\"");
        }
    }

    @Test
    void boundsOnTheTimeChooseTheBatches() throws Exception {
        String sql =
                "SELECT count(*) FROM flows WHERE ts < '2026-01-01 00:00:05' OR ts BETWEEN '2026-01-01 00:10:00' AND '2026-01-01 00:10:10'";
        assertThat(explain(service, sql, WINDOW).at("/datasets/0/batches").asInt())
                .isEqualTo(3);
        String fetch =
                service.client().execute(sql, WINDOW).hasRows("[[75005]]").fetchId();
        service.client()
                .followUp("SELECT count(*) FROM flows WHERE ts < '2026-01-01 00:00:01'", fetch)
                .hasRows("[[5000]]");
        service.client()
                .followUp("SELECT count(*) FROM flows WHERE ts < '2026-01-01 00:00:11'", fetch)
                .failsWith("NOT_FETCHED");
    }

    @Test
    void whatIsNotPushedIsNamedWithItsReason() throws Exception {
        JsonNode dataset = explain(service, "FROM flows WHERE port = 1 AND src >> 24 = 10 AND src LIKE '%7_'", WINDOW)
                .at("/datasets/0");
        assertThat(dataset.get("pushed_filter").asText()).isEqualTo("port = 1");
        assertThat(dataset.findValuesAsText("condition"))
                .containsExactlyInAnyOrder("(src >> 24) = 10", "src::VARCHAR LIKE '%7_'");
        assertThat(dataset.findValuesAsText("reason"))
                .allSatisfy(reason -> assertThat(reason).contains("addr <<= '10.0.0.0/8'"));
        assertThat(explain(service, "FROM flows JOIN (VALUES ('10.0.0.7')) v(ip) ON src = ip", WINDOW)
                        .at("/datasets/0/pushed_filter")
                        .asText())
                .isEqualTo("src = '10.0.0.7'");
        assertThat(explain(service, "FROM flows JOIN range(5) v(n) ON port = n", WINDOW)
                        .findValuesAsText("reason"))
                .anyMatch(reason -> reason.contains("no condition of its own"));
        assertThat(explain(
                                service,
                                "FROM flows WHERE port = 1 AND src IN (SELECT '10.0.0.' || range FROM range(5))",
                                WINDOW)
                        .findValuesAsText("reason"))
                .singleElement()
                .asString()
                .contains("a list of up to 1000 rows");
        assertThat(explain(
                                service,
                                "FROM flows WHERE port = 1",
                                "start_time: " + START + ", end_time: " + (START + 400))
                        .findValuesAsText("reason"))
                .singleElement()
                .asString()
                .contains("HD_MCP_WHOLE_WINDOW_RECORDS");
    }

    @Test
    void whatDoesNotFitIsRefusedWithOrWithoutAFilter() throws Exception {
        try (RunningService cramped = RunningService.withDatasets(datasets, "HD_MCP_SPILL=200KB")) {
            cramped.client()
                    .execute("SELECT count(*) FROM flows", WINDOW)
                    .failsWith("TOO_LARGE", "seconds or less", "explain_hd_query");
            cramped.client()
                    .execute("SELECT count(*) FROM flows WHERE port > 0", WINDOW)
                    .failsWith("TOO_LARGE", "narrower WHERE");
        }
    }

    @Test
    void aWindowOfFewRecordsThatDoesNotFitIsFiltered() throws Exception {
        String sql = "SELECT count(*) FROM flows WHERE src = '10.0.0.7'";
        String millionRecords = "start_time: " + START + ", end_time: " + (START + 200);
        try (RunningService cramped = RunningService.withDatasets(datasets, "HD_MCP_SPILL=2MB")) {
            assertThat(explain(cramped, sql, millionRecords)
                            .at("/datasets/0/pushed_filter")
                            .asText())
                    .isEqualTo("src = '10.0.0.7'");
            assertThat(cramped.client()
                            .execute(sql, millionRecords)
                            .hasRows("[[1000]]")
                            .value()
                            .at("/fetched/0/records")
                            .asInt())
                    .isEqualTo(1000);
        }
    }

    /**
     * Random texts take 60 MB where the plan expects 16, so the fetch has already written a segment when it runs out of
     * room. That segment's rows must not be counted again after the second attempt.
     */
    @Test
    void aWindowThatOutgrowsItsEstimateIsFetchedAgainWithItsFilter() throws Exception {
        RecordLayoutBuilder layout = new RecordLayoutBuilder(0);
        Field time = layout.add("ts", FieldType.UINT16, 2, false, TimeUnit.MILLISECONDS, "");
        layout.add("port", FieldType.UINT16, "");
        layout.add("payload", FieldType.STRING, 76, false, null, "");
        Random random = new Random(1);
        NavigableMap<Long, byte[]> batches = new TreeMap<>();
        for (long start = START; start < START + 160; start += 10) {
            ByteBuffer batch = ByteBuffer.allocate(BATCH_RECORDS * 80).order(LITTLE_ENDIAN);
            for (int i = 0; i < BATCH_RECORDS; i++) {
                batch.putShort((short) (i / 5)).putShort((short) (i % 1000));
                random.ints(76, 'a', 'z').forEach(letter -> batch.put((byte) letter));
            }
            batches.put(start, batch.array());
        }
        VersionedDataset texts =
                VersionedDataset.of(new MemorySnapshot(layout.dataset("texts", "", time, 10), batches));
        String sql = "SELECT count(*) FROM texts WHERE port = 7";
        try (RunningService cramped = RunningService.withDatasets(List.of(texts), "HD_MCP_SPILL=50MB")) {
            assertThat(explain(cramped, sql, WINDOW)
                            .at("/datasets/0/pushed_filter")
                            .isNull())
                    .isTrue();

            JsonNode answer =
                    cramped.client().execute(sql, WINDOW).hasRows("[[800]]").value();

            assertThat(answer.at("/fetched/0/records").asInt()).isEqualTo(800);
        }
    }

    /** As a table in memory, these records would take 640 MB. */
    @Test
    void aWindowFarLargerThanTheMemoryIsFetchedWhole() throws Exception {
        String fetch = service.client()
                .execute("SELECT count(*), count(DISTINCT src) FROM flows", WINDOW)
                .hasRows("[[20000000, 1000]]")
                .fetchId();
        service.client()
                .followUp("SELECT sum(port) FROM flows WHERE src::VARCHAR LIKE '%.0.7'", fetch)
                .hasRows("[[490000]]");
    }

    @Test
    void explainingSelectsNothing() throws Exception {
        try (ScriptedProxy proxy = new ScriptedProxy().withEvents(300);
                RunningService remote = RunningService.withProxy(proxy, "HD_MCP_WHOLE_WINDOW_RECORDS=10")) {
            JsonNode explained = explain(remote, "SELECT max(t) FROM events WHERE n = 7", "");
            assertThat(explained.get("full_scan").asBoolean()).isTrue();
            assertThat(explained.get("plan").toString()).contains("Filters: (n = 7)");
            assertThat(proxy.selects()).isEmpty();
            remote.client()
                    .callAsync("explain_hd_query", "FROM events", "analyze: 'maybe'")
                    .get()
                    .failsWith("INVALID_ARGUMENT", "true or false");
        }
    }

    /** This Proxy ignores filters, as a node may. */
    @Test
    void theSubQueriesAreStrictBoundsInTheRecordsOwnBytes() throws Exception {
        try (ScriptedProxy proxy = new ScriptedProxy().withEvents(300);
                RunningService remote = RunningService.withProxy(proxy, "HD_MCP_WHOLE_WINDOW_RECORDS=10")) {
            remote.client()
                    .execute("SELECT count(*) FROM events WHERE n BETWEEN 2 AND 256")
                    .hasRows("[[255]]");
            assertThat(proxy.selects().get(0).get("sub_queries")).isEqualTo(json("""
                    [{equality_mask: '0000000000000000', equality_match: '0000000000000000', greater_mask: '00000000ffffffff',
                      greater_match: '0000000001000000', less_mask: '00000000ffffffff', less_match: '0000000001010000', groups: [
                      {type: 'greater', signed: 0, starting_index: 4, ending_index: 8},
                      {type: 'less', signed: 0, starting_index: 4, ending_index: 8}]}]"""));
        }
    }

    @Test
    void timeBeyondTheEndOfAPastWindowIsRefused() throws Exception {
        String minute = "start_time: " + START + ", end_time: " + (START + 60);
        String fetch = service.client()
                .execute("SELECT count(*) FROM flows WHERE ts <= '2026-01-01 00:01:00'", minute)
                .hasRows("[[300000]]")
                .fetchId();
        service.client()
                .followUp("SELECT count(*) FROM flows WHERE ts < '2026-01-01 00:02:00'", fetch)
                .failsWith("NOT_FETCHED", "00:02:00Z", "00:01:00Z");
        service.client()
                .followUp("SELECT count(*) FROM flows WHERE ts > now() - INTERVAL 5 MINUTE", fetch)
                .failsWith("NOT_FETCHED");
        assertThat(service.client()
                        .followUp("SELECT count(*) FROM flows WHERE ts > now() - INTERVAL 4370 SECOND", fetch)
                        .notes())
                .contains("ended 4340 seconds ago");
        assertThat(service.client()
                        .followUp("SELECT count(*) FROM flows WHERE ts > (SELECT TIMESTAMP '2020-01-01')", fetch)
                        .notes())
                .contains("could not be checked against the window");
    }

    @Test
    void listedIntegerColumnsAreAddresses() throws Exception {
        try (ScriptedProxy proxy = new ScriptedProxy().withEvents(300);
                RunningService remote = RunningService.withConnectorList(
                        "proxies: {prod: {url: '" + proxy.url() + "', address_columns: [Events.N, events.m]}}")) {
            remote.client()
                    .execute("SELECT max(n), count(*) FROM events WHERE n <<= '0.0.1.0/24'")
                    .hasRows("[['0.0.1.44', 45]]");
            assertThat(remote.client()
                            .describe("")
                            .value()
                            .at("/proxies/0/warnings")
                            .toString())
                    .contains("'events.m'")
                    .doesNotContain("Events.N");
            proxy.datasets =
                    "{name: 'events', record_len: 8, dataset_type: 'time_series', time_index_interval: 60, fields: [{name: 'n', type: 'int64', first_byte_position: 0, last_byte_position: 8}]}";
            remote.client().execute("SELECT max(n) FROM events").failsWith("UPSTREAM", "not an IPv4 address");
        }
    }

    @Test
    void anAddressDoesNotMeetAColumnThatCannotHoldIt() throws Exception {
        for (String condition : List.of("port = '10.0.0.1'", "port <<= '10.0.0.0/8'", "port IN ('10.0.0.0/8')")) {
            service.client().execute("FROM flows WHERE " + condition, WINDOW).failsWith("INVALID_SQL", "wide enough");
        }
    }
}
