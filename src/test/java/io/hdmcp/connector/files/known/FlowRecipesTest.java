package io.hdmcp.connector.files.known;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.segment.SegmentTable;
import java.io.File;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the commands of docs/collecting-flows.md with the real programs, on loopback. */
class FlowRecipesTest {
    private static final String TOTALS = "SELECT count(DISTINCT dp), sum(ipkt), sum(ibyt) FROM d";

    @TempDir
    private Path folder;

    @TempDir
    private Path cacheFolder;

    private final List<Process> processes = new ArrayList<>();

    @BeforeAll
    static void requirePrograms() {
        for (String program : List.of("nfdump", "nfcapd", "nfpcapd", "sfcapd", "softflowd", "tshark")) {
            boolean isInstalled = Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                    .anyMatch(bin -> Files.isExecutable(Path.of(bin, program)));
            assertThat(isInstalled || !Boolean.getBoolean("collectors.required"))
                    .as(program + " is installed")
                    .isTrue();
            Assumptions.assumeTrue(isInstalled, program + " is not installed");
        }
    }

    @AfterEach
    void stopAll() throws InterruptedException {
        for (Process process : processes) {
            process.destroyForcibly().waitFor();
        }
    }

    private static String documented(String start) throws IOException {
        return Files.readAllLines(Path.of("docs/collecting-flows.md")).stream()
                .filter(line -> line.startsWith(start + " "))
                .findFirst()
                .orElseThrow();
    }

    private Process start(String command, String output) throws IOException {
        processes.add(new ProcessBuilder(command.split(" ", -1))
                .directory(folder.toFile())
                .redirectOutput(folder.resolve(output).toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start());
        return processes.get(processes.size() - 1);
    }

    /** Starts a collector that rotates its file every two seconds, and returns the collector's port. */
    private int startCollector(String program) throws IOException {
        int port;
        try (DatagramSocket free = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        Path flows = Files.createDirectory(folder.resolve("flows"));
        start(
                documented(program)
                        .replaceFirst("-p \\d+ -t 60", "-b 127.0.0.1 -p " + port + " -t 2")
                        .replaceFirst("-w \\w+ &", "-w flows"),
                "collector.out");
        await().until(() -> !PrivateFiles.list(flows, "nfcapd.current*").isEmpty());
        return port;
    }

    private ServedFiles serve(String path) throws Exception {
        return new ServedFiles(folder.resolve(path), ReadOptions.DEFAULTS, cacheFolder);
    }

    /** An Ethernet frame from 192.0.2.{@code source} to 198.51.100.1. */
    private static byte[] frame(int source, int protocol, String payloadHex) {
        byte[] payload = HexFormat.of().parseHex(payloadHex);
        return ByteBuffer.allocate(34 + payload.length)
                .put(HexFormat.of().parseHex("0200000000010200000000020800" + "4500"))
                .putShort((short) (20 + payload.length))
                .putInt(0)
                .put((byte) 64)
                .put((byte) protocol)
                .putShort((short) 0)
                .putInt(0xc0000200 + source)
                .putInt(0xc6336401)
                .put(payload)
                .array();
    }

    /** Writes a capture of two 38-byte DNS queries in one flow, and two 28-byte ICMP packets (3.1 and 3.10). */
    private byte[] writeCapture() throws IOException {
        byte[] query = frame(1, 17, "1388003500120000" + "00".repeat(10));
        List<byte[]> frames = List.of(query, query, frame(2, 1, "0301000000000000"), frame(2, 1, "030a000000000000"));
        ByteBuffer pcap = ByteBuffer.allocate(1000)
                .putInt(0xa1b2c3d4)
                .putInt(0x20004)
                .putLong(0)
                .putInt(65_535)
                .putInt(1);
        for (int i = 0; i < frames.size(); i++) {
            pcap.putInt((int) RunningService.START + i)
                    .putInt(250_000)
                    .putInt(frames.get(i).length)
                    .putInt(frames.get(i).length)
                    .put(frames.get(i));
        }
        byte[] content = Arrays.copyOf(pcap.array(), pcap.position());
        ServedFiles.writeOldFile(folder.resolve("capture.pcap"), content);
        return content;
    }

    @ParameterizedTest
    @ValueSource(strings = {"-v 10", "-v 9 -a", "-v 5 -a"})
    void flowsThatSoftflowdSendsToNfcapdReachAToolCall(String version) throws Exception {
        writeCapture();
        int port = startCollector("nfcapd");
        try (ServedFiles files = serve("flows")) {
            String export = documented("softflowd")
                    .replace("-i eth0", "-d -r capture.pcap")
                    .replace(":2055", ":" + port)
                    .replace("-v 10", version);
            assertThat(start(export, "exporter.out").waitFor()).isZero();
            files.awaitRows(TOTALS, "[[3, 4, 132]]");
            files.query(documented("SELECT").replace("FROM netflow", "FROM d"))
                    .hasRows("[['192.0.2.1', 76], ['192.0.2.2', 56]]");
            await().untilAsserted(() -> assertThat(files.query("SELECT dp, pr, ra FROM d ORDER BY dp")
                            .hasRows("[[53, 17, '127.0.0.1'], [769, 1, '127.0.0.1'], [778, 1, '127.0.0.1']]")
                            .notes())
                    .contains("since the collector last finished a file"));
            if (version.equals("-v 10")) {
                files.query("SELECT ts, te FROM d WHERE dp = 53")
                        .hasRows("[['2026-01-01T00:00:00.250Z', '2026-01-01T00:00:01.250Z']]");
                assertThat(files.client().describe("").text()).contains("IP bytes from the source to the destination");
            }
        }
    }

    @Test
    void aSampleThatSfcapdReceivesIsMultipliedByItsRate() throws Exception {
        int port = startCollector("sfcapd");
        byte[] packet = frame(1, 17, "1388003500120000" + "00".repeat(10));
        ByteBuffer datagram = ByteBuffer.allocate(200);
        // An sFlow 5 datagram with one flow sample, at a rate of 1,000, which has one record: the raw header of an
        // Ethernet frame.
        IntStream.of(
                        5,
                        1,
                        0x7f000001,
                        0,
                        1,
                        1000,
                        1,
                        1,
                        56 + packet.length,
                        1,
                        7,
                        1000,
                        1000,
                        0,
                        7,
                        8,
                        1,
                        1,
                        16 + packet.length,
                        1,
                        packet.length + 4,
                        4,
                        packet.length)
                .forEach(datagram::putInt);
        datagram.put(packet);
        try (ServedFiles files = serve("flows");
                DatagramSocket agent = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            agent.send(
                    new DatagramPacket(datagram.array(), datagram.position(), InetAddress.getLoopbackAddress(), port));
            await().until(() -> files.snapshot() != null && files.snapshot().rows() == 1);
            // sfcapd dates a sample by the real clock, which the test service does not follow, so the test reads the
            // segments directly.
            String rows = new SegmentTable(
                            files.snapshot().dataset(),
                            files.snapshot().segments(),
                            new TimeWindow(null, Integer.MAX_VALUE))
                    .selectSql();
            try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:");
                    Statement statement = duckdb.createStatement();
                    ResultSet flow =
                            statement.executeQuery("SELECT concat_ws(' ', dp, ipkt, \"in\") FROM (" + rows + ")")) {
                assertThat(flow.next()).isTrue();
                assertThat(flow.getString(1)).isEqualTo("53 1000 7");
            }
        }
    }

    @Test
    void aCaptureIsReadAsFlowsAlsoCompressedOrCutShort() throws Exception {
        byte[] capture = writeCapture();
        ServedFiles.writeOldFile(folder.resolve("capture.gz"), ServedFiles.gzip(capture));
        assertThat(start("tshark -r capture.pcap -w capture.pcapng", "tshark.out")
                        .waitFor())
                .isZero();
        for (String name : List.of("capture.pcap", "capture.gz", "capture.pcapng")) {
            try (ServedFiles files = serve(name)) {
                files.query("SELECT count(DISTINCT dp), sum(ipkt), sum(ibyt), min(ts), count(tr) FROM d")
                        .hasRows("[[3, 4, 132, '2026-01-01T00:00:00.250Z', 0]]");
            }
        }
        ServedFiles.writeOldFile(folder.resolve("cut.pcap"), Arrays.copyOf(capture, capture.length - 5));
        try (ServedFiles files = serve("cut.pcap")) {
            assertThat(files.query(TOTALS).hasRows("[[2, 3, 104]]").notes()).contains("cut.pcap is cut short");
        }
    }

    /** nfdump exits with status 0 on a truncated file, so the status alone does not reveal the damage. */
    @Test
    void aFileOfNfcapdsThatIsCutShortIsRefused() throws Exception {
        writeCapture();
        Path flows = Files.createDirectory(folder.resolve("flows"));
        assertThat(start("nfpcapd -r capture.pcap -w flows", "nfpcapd.out").waitFor())
                .isZero();
        Path file = PrivateFiles.list(flows, "nfcapd.*").get(0);
        ServedFiles.writeOldFile(file, Arrays.copyOf(Files.readAllBytes(file), 200));
        assertThatThrownBy(() -> serve("flows")).hasMessageContainingAll(file.toString(), "nfdump cannot read it");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-T json", "-T json -e frame.time -e ip.src -e frame.len"})
    void tsharksExportsGiveThePackets(String otherwise) throws Exception {
        writeCapture();
        String command = otherwise.isEmpty()
                ? documented("tshark").replace(" > packets.tsv", "")
                : "tshark -r capture.pcap " + otherwise;
        assertThat(start(command, "packets").waitFor()).isZero();
        try (ServedFiles files = serve("packets")) {
            files.client()
                    .execute(
                            "SELECT count(*), sum(frame_len), max(ip_src), typeof(max(ip_src)) <> 'VARCHAR' FROM d",
                            "start_time: " + (RunningService.START + 1))
                    .hasRows("[[3, 136, '192.0.2.2', true]]");
        }
    }
}
