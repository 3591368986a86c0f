package io.hdmcp.server.tools;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.testing.ToolResult;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests the shipped hunts and the billing percentile, on seeded traffic that has jitter, pauses and harmless periodic
 * services.
 */
class HuntsTest {
    private static final int DAY = 86_400;
    private static final long START = RunningService.START - 30L * DAY;

    @TempDir
    private Path folder;

    /** Writes both directions of each connection as nfdump does. */
    private static final class Traffic {
        final Random random;
        final StringBuilder csv = new StringBuilder("ts,te,td,sa,da,sp,dp,pr,flg,ipkt,ibyt\n");

        Traffic(long seed) {
            random = new Random(seed);
        }

        void record(
                double at,
                double seconds,
                String from,
                String to,
                int fromPort,
                int toPort,
                String protocol,
                long bytes) {
            csv.append("%s,%s,0.0,%s,%s,%d,%d,%s,...AP.SF,%d,%d\n"
                    .formatted(
                            time(at),
                            time(at + seconds),
                            from,
                            to,
                            fromPort,
                            toPort,
                            protocol,
                            bytes / 1000 + 1,
                            bytes));
        }

        void connection(
                double at,
                double seconds,
                String client,
                String server,
                int clientPort,
                int port,
                String protocol,
                long sent,
                long received) {
            record(at, seconds, client, server, clientPort, port, protocol, sent);
            record(at + 0.02, seconds, server, client, port, clientPort, protocol, received);
        }

        void tcp(double at, String client, String server, int port, long sent, long received) {
            connection(at, 0.3, client, server, 32_768 + random.nextInt(28_000), port, "TCP", sent, received);
        }

        private static Instant time(double seconds) {
            return Instant.ofEpochMilli(START * 1000 + Math.round(seconds * 1000));
        }

        double within(double fraction) {
            return 1 + fraction * (2 * random.nextDouble() - 1);
        }

        /** Adds a beacon that skips one call in ten, sleeps for three hours, and sometimes sends much more. */
        void beacon(String client, String server, double period, double jitter) {
            for (double at = 10; at < DAY; at += period * within(jitter)) {
                if (random.nextInt(10) > 0 && (at < 30_000 || at > 40_800)) {
                    tcp(at, client, server, 443, random.nextInt(15) == 0 ? 90_000 : (long) (900 * within(0.1)), 400);
                }
            }
        }

        /**
         * Adds a day of harmless traffic: twenty hosts that browse, synchronise their clocks, check for updates and are
         * polled, and one long download.
         */
        Traffic office() {
            for (int host = 1; host <= 20; host++) {
                String client = "10.0.1." + host;
                for (double at = 0; at < DAY; at -= 240 * Math.log(random.nextDouble())) {
                    tcp(
                            at,
                            client,
                            "203.0.113." + (int) (30 * Math.pow(random.nextDouble(), 3)),
                            443,
                            (long) (2000 * Math.exp(random.nextGaussian())),
                            50_000);
                }
                for (double at = host; at < DAY; at += 1800) {
                    tcp(at, client, "198.51.100.80", 443, 700, 300);
                    tcp(at + 9, "10.0.0.9", client, 9100, 250, 4000);
                }
            }
            for (double at = 0; at < DAY; at += 64) {
                connection(at, 0, "10.0.0.1", "198.51.100.123", 123, 123, "UDP", 76, 76);
            }
            for (double at = 7200; at < 14_400; at += 60) {
                connection(at, 59.9, "10.0.1.3", "198.51.100.200", 50_000, 443, "TCP", 1_000_000, 60_000_000);
            }
            return this;
        }
    }

    private ServedFiles serve(Traffic traffic) throws Exception {
        Path file = ServedFiles.writeOldFile(
                folder.resolve("flows.csv"), traffic.csv.toString().getBytes(UTF_8));
        return new ServedFiles(
                file, ReadOptions.DEFAULTS, folder.resolve("cache"), "HD_MCP_QUERIES_PATH=conf/queries.yaml");
    }

    private static List<JsonNode> rows(ServedFiles served, String tool, String arguments) throws Exception {
        ToolResult result = served.client().call(tool, "start_time: " + START + arguments);
        assertThat(result.notes()).doesNotContain("could not be checked");
        return result.value().get("rows").valueStream().toList();
    }

    private static String first(JsonNode row, int columns) {
        return row.valueStream().limit(columns).map(JsonNode::asText).collect(joining(" "));
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void eachHuntFindsWhatWasPlantedAndRanksItAboveTheHarmless(long seed) throws Exception {
        Traffic traffic = new Traffic(seed).office();
        traffic.beacon("10.0.1.5", "192.0.2.5", 60, 0.1);
        traffic.beacon("10.0.1.6", "192.0.2.6", 300, 0.5);
        traffic.beacon("10.0.1.7", "192.0.2.7", 1800, 0.25);
        // This beacon fetches its commands over a second connection.
        for (double at = 0; at < DAY; at += 600 * traffic.within(0.05)) {
            traffic.tcp(at, "10.0.1.4", "192.0.2.4", 443, 900, 400);
            traffic.tcp(at + 5 * traffic.within(0.7), "10.0.1.4", "192.0.2.4", 443, 900, 400);
        }
        // A web page polls at regular intervals, but only for a minute.
        IntStream.range(0, 30)
                .forEach(poll -> traffic.tcp(500 + 2.0 * poll, "10.0.1.2", "198.51.100.2", 443, 900, 400));
        // A shell that stays open for five hours, and is silent for up to four minutes at a time.
        for (double at = 20_000; at < 38_000; at += 1 + traffic.random.nextInt(240)) {
            traffic.connection(at, 1, "10.0.1.8", "192.0.2.8", 41_000, 4444, "TCP", 500, 200);
        }
        // The same source port is reused hours later, which must count as a separate connection.
        traffic.connection(70_000, 1, "10.0.1.8", "192.0.2.8", 41_000, 4444, "TCP", 500, 200);
        IntStream.range(0, 40)
                .forEach(part -> traffic.tcp(
                        DAY - 1500 + 30.0 * part * traffic.within(0.2),
                        "10.0.1.9",
                        "192.0.2.9",
                        443,
                        (long) (5e6 * traffic.within(0.9)) + 1_000_000,
                        40_000));
        // An inside server's answer to a new visitor is neither an upload nor a new destination.
        traffic.tcp(DAY - 100, "192.0.2.99", "10.0.0.80", 443, 900, 900_000_000);
        traffic.tcp(DAY - 100, "192.0.2.98", "10.0.0.80", 8443, 900, 900_000_000);

        try (ServedFiles served = serve(traffic)) {
            List<JsonNode> beacons = rows(served, "find_beacons", "");
            assertThat(beacons.subList(0, 4))
                    .extracting(row -> first(row, 2))
                    .containsExactlyInAnyOrder(
                            "10.0.1.4 192.0.2.4", "10.0.1.5 192.0.2.5", "10.0.1.6 192.0.2.6", "10.0.1.7 192.0.2.7");
            assertThat(beacons.subList(0, 2))
                    .extracting(row -> Math.round(row.get(4).asDouble() / 10) * 10)
                    .containsExactlyInAnyOrder(60L, 600L);
            assertThat(beacons.toString()).doesNotContain("198.51.100.200");

            List<JsonNode> connections = rows(served, "find_long_connections", "");
            assertThat(connections)
                    .extracting(row -> first(row, 3))
                    .containsExactly("10.0.1.8 192.0.2.8 4444", "10.0.1.3 198.51.100.200 443");
            assertThat(connections.get(0).get(6).asDouble()).isBetween(295.0, 301.0);
            assertThat(rows(served, "find_new_destinations", ""))
                    .extracting(row -> first(row, 1))
                    .containsExactly("192.0.2.9");
            assertThat(rows(served, "find_large_uploads", ""))
                    .extracting(row -> first(row, 2))
                    .containsExactly("10.0.1.9 192.0.2.9");
            served.client()
                    .call("find_new_destinations", "start_time: " + (START + DAY - 3600))
                    .failsWith("INVALID_SQL", "no baseline");
        }
    }

    @Test
    void anUploadFromALowSourcePortIsNoReply() throws Exception {
        Traffic traffic = new Traffic(6);
        traffic.tcp(0, "10.0.1.1", "192.0.2.1", 443, 900, 400);
        traffic.connection(9000, 60, "10.0.1.2", "192.0.2.2", 1500, 8443, "TCP", 900_000_000, 400);
        traffic.record(9000, 60, "10.0.1.3", "192.0.2.3", 20_000, 51_820, "UDP", 800_000_000);
        traffic.record(9000, 60, "10.0.1.4", "192.0.2.4", 0, 2048, "ICMP", 700_000_000);
        // Here the outside client is the one behind NAT.
        traffic.connection(9000, 60, "192.0.2.5", "10.0.0.80", 20_000, 8443, "TCP", 400, 600_000_000);
        try (ServedFiles served = serve(traffic)) {
            assertThat(rows(served, "find_large_uploads", ""))
                    .extracting(row -> row.get(1).asText())
                    .containsExactly("192.0.2.2", "192.0.2.3", "192.0.2.4");
            assertThat(rows(served, "find_new_destinations", ""))
                    .extracting(row -> first(row, 1))
                    .containsExactly("192.0.2.2", "192.0.2.3", "192.0.2.4");
        }
    }

    @Test
    void theBillingPercentileSpreadsLongFlowsAndCountsIdleBuckets() throws Exception {
        Traffic traffic = new Traffic(4);
        double[] spread = new double[30 * DAY / 300];
        double[] atStart = new double[spread.length];
        List<int[]> flows =
                new ArrayList<>(List.of(new int[] {-600, 1200, 9_000_000}, new int[] {30 * DAY - 60, 600, 9_000_000}));
        for (int i = 0; i < 1000; i++) {
            flows.add(new int[] {
                traffic.random.nextInt(30 * DAY),
                1 + traffic.random.nextInt(3600),
                1 + traffic.random.nextInt(900_000_000)
            });
        }
        for (int[] flow : flows) {
            traffic.record(flow[0], flow[1], "192.0.2.1", "10.0.0.1", 443, 50_000, "TCP", flow[2]);
            traffic.record(flow[0], flow[1], "10.0.0.2", "10.0.0.1", 445, 50_000, "TCP", flow[2]);
            atStart[Math.max(0, flow[0]) / 300] += flow[2];
            IntStream.range(Math.max(0, flow[0]), Math.min(30 * DAY, flow[0] + flow[1]))
                    .forEach(second -> spread[second / 300] += (double) flow[2] / flow[1]);
        }
        ToDoubleFunction<double[]> billed =
                bytes -> Arrays.stream(bytes).sorted().toArray()[bytes.length * 95 / 100 - 1] * 8 / 300;
        assertThat(billed.applyAsDouble(atStart)).isGreaterThan(2 * billed.applyAsDouble(spread));
        try (ServedFiles served = serve(traffic)) {
            JsonNode row = rows(
                            served,
                            "billing_percentile",
                            ", end_time: " + RunningService.START + ", network: '10.0.0.0/8'")
                    .get(0);
            assertThat(first(row, 3)).isEqualTo((double) Math.round(billed.applyAsDouble(spread)) + " 0.0 8640");
        }
    }

    @Test
    void theBillingPercentileHasASecondRowWhereTheRecordsCoverPartOfTheWindow() throws Exception {
        Traffic traffic = new Traffic(5);
        traffic.record(3600, 1799, "192.0.2.1", "10.0.0.1", 443, 50_000, "TCP", 1799 * 1000);
        try (ServedFiles served = serve(traffic)) {
            assertThat(rows(served, "billing_percentile", ", end_time: " + (START + DAY) + ", network: '10.0.0.0/8'"))
                    .extracting(row -> first(row, 3) + " " + row.get(5).asText())
                    .containsExactly("0.0 0.0 288 the whole window", "8000.0 0.0 6 the first record to the last");
        }
    }
}
