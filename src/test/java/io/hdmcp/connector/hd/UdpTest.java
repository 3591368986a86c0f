package io.hdmcp.connector.hd;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.FrameEncoder;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tests the receiver's side of the UDP transport. Each test sends a node's frames itself. */
class UdpTest {
    private static final long START = RunningService.START;
    private static final byte[] RECORD = ByteBuffer.allocate(8)
            .order(LITTLE_ENDIAN)
            .putInt((int) START)
            .putInt(1)
            .array();

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(1);

    @AutoClose
    private final RunningService service = RunningService.withConnectorList(
            "proxies: {prod: {url: '" + proxy.url() + "', return_transport: udp, max_frame_bytes: 65507}}",
            "HD_MCP_METRICS_PORT=0");

    @AutoClose
    private final DatagramSocket node = new DatagramSocket(0, InetAddress.getLoopbackAddress());

    private FrameEncoder frames;
    private CompletableFuture<ToolResult> call;

    UdpTest() throws Exception {}

    @BeforeEach
    void select() throws Exception {
        CompletableFuture<ScriptedProxy.Select> selected = new CompletableFuture<>();
        proxy.onSelect = select -> {
            selected.complete(select);
            return select.streams(1);
        };
        call = service.session().callAsync("execute_hd_query", "SELECT count(*) FROM events", "");
        frames = selected.get().frames(0);
        assertThat(selected.get().request.get("return_transport").asText()).isEqualTo("udp");
        node.connect(
                InetAddress.getLoopbackAddress(),
                selected.get().request.get("return_port").asInt());
        node.setSoTimeout(5000);
    }

    private void send(byte[] frame) throws IOException {
        node.send(new DatagramPacket(frame, frame.length));
    }

    /** Waits for the receiver's next frame of this kind and sequence number, and returns its payload as ints. */
    private List<Integer> next(int kind, int sequence) throws IOException {
        while (true) {
            DatagramPacket packet = new DatagramPacket(new byte[2048], 2048);
            node.receive(packet);
            byte[] payload = Arrays.copyOfRange(packet.getData(), 48, packet.getLength());
            if (Arrays.equals(
                    Arrays.copyOf(packet.getData(), packet.getLength()), frames.frame(kind, sequence, 0, payload))) {
                return IntStream.range(0, payload.length / 4)
                        .mapToObj(i ->
                                ByteBuffer.wrap(payload).order(LITTLE_ENDIAN).getInt(4 * i))
                        .toList();
            }
        }
    }

    @Test
    void gapsAreNamedAndAFinishedStreamIsStillAnswered() throws Exception {
        byte[] largest = new byte[65_456];
        IntStream.range(0, largest.length).forEach(i -> largest[i] = RECORD[i % 8]);
        send(frames.data(0, START, largest));
        send(frames.end(3, 8184));
        await().untilAsserted(
                        () -> assertThat(next(FrameEncoder.ACK, 1)).hasSize(3).endsWith(1, 2));
        send(frames.data(2, START, RECORD));
        send(frames.data(1, START, RECORD));
        next(FrameEncoder.ACK, 4);
        call.get().hasRows("[[8184]]");
        assertThat(service.metrics()).contains("hdmcp_frames_lost_total 2.0", "hdmcp_frames_resent_total 2.0");
        send(frames.end(3, 8184));
        next(FrameEncoder.ACK, 4);
    }

    @Test
    void anOpenStreamIsAcknowledgedUnaskedAndAFailedOneGetsErrors() throws Exception {
        send(frames.heartbeat());
        for (int i = 0; i < 3; i++) {
            assertThat(next(FrameEncoder.ACK, 0).get(0)).isPositive();
        }
        send(frames.data(2, START, RECORD));
        send(frames.end(0, 0));
        call.get().failsWith("INCOMPLETE", "more after its END");
        send(frames.data(1, START, RECORD));
        next(FrameEncoder.ERROR, 0);
    }

    @Test
    void aSecondSenderForOneStreamFailsTheFetch() throws Exception {
        send(frames.data(0, START, RECORD));
        try (DatagramSocket other = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            byte[] end = frames.end(1, 1);
            other.send(new DatagramPacket(end, end.length, node.getRemoteSocketAddress()));
        }
        call.get().failsWith("INCOMPLETE", "second address");
    }

    @Test
    void malformedDatagramsDisturbNoFetch() throws Exception {
        Random random = new Random(1);
        for (int i = 0; i < 200; i++) {
            byte[] frame = Arrays.copyOf(frames.data(0, START, RECORD), random.nextInt(1, 70));
            frame[random.nextInt(frame.length)] ^= (byte) random.nextInt(1, 256);
            send(frame);
        }
        send(frames.data(0, START, RECORD));
        send(frames.end(1, 1));
        call.get().hasRows("[[1]]");
    }
}
