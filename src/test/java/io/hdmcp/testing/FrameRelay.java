package io.hdmcp.testing;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A loopback relay between the service and a real Proxy. The relay redirects each select's frames to itself, and passes
 * every frame through a {@link Fault}, which can drop, repeat or alter it.
 */
public final class FrameRelay implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    /** Creates a new fault for each select. */
    public volatile Supplier<Fault> faults = () -> (number, frame) -> List.of(frame);

    /** Decides whether each datagram that the service sends back to a node is delivered. */
    public volatile BooleanSupplier deliversClientDatagram = () -> true;

    public final AtomicInteger openConnections = new AtomicInteger();

    private final URI proxy;
    private final HttpServer server = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 0);
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Closeable> sockets = new CopyOnWriteArrayList<>();

    public interface Fault {
        /**
         * Returns the frames to send in place of {@code frame}. {@code number} counts a select's frames from 0, across
         * all its streams. Returning null ends a TCP connection in the middle of the frame, or drops a datagram.
         */
        List<byte[]> apply(int number, byte[] frame);
    }

    public FrameRelay(URI proxy) throws IOException {
        this.proxy = proxy;
        server.setExecutor(threads);
        server.createContext("/", this::forward);
        server.start();
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    private void forward(HttpExchange exchange) throws IOException {
        try (exchange) {
            HttpRequest.Builder request = HttpRequest.newBuilder(proxy.resolve(exchange.getRequestURI()));
            if (exchange.getRequestMethod().equals("POST")) {
                ObjectNode select = (ObjectNode)
                        TestJson.strictJson(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
                InetSocketAddress client = new InetSocketAddress(
                        LOOPBACK, select.get("return_port").asInt());
                Fault fault = faults.get();
                AtomicInteger frames = new AtomicInteger();
                Function<byte[], List<byte[]>> numbered = frame -> {
                    synchronized (frames) {
                        return fault.apply(frames.getAndIncrement(), frame);
                    }
                };
                select.put(
                        "return_port",
                        select.get("return_transport").asText().equals("udp")
                                ? relayDatagrams(client, numbered)
                                : relayConnections(client, numbered));
                request.header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString(select.toString()));
            }
            HttpResponse<byte[]> reply = McpClient.HTTP
                    .sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray())
                    .join();
            exchange.sendResponseHeaders(reply.statusCode(), reply.body().length == 0 ? -1 : reply.body().length);
            exchange.getResponseBody().write(reply.body());
        }
    }

    private int relayConnections(InetSocketAddress client, Function<byte[], List<byte[]>> fault) throws IOException {
        ServerSocket nodes = keep(new ServerSocket(0, 0, LOOPBACK));
        run(() -> {
            while (true) {
                Socket node = keep(nodes.accept());
                Socket onward = keep(new Socket(client.getAddress(), client.getPort()));
                openConnections.incrementAndGet();
                run(() -> relayFrames(node.getInputStream(), onward, fault));
                run(() -> {
                    try (node;
                            onward) {
                        return onward.getInputStream().read();
                    } finally {
                        openConnections.decrementAndGet();
                    }
                });
            }
        });
        return nodes.getLocalPort();
    }

    /** The connection stays open after the node's last frame, so that only the service can end it. */
    private static Void relayFrames(InputStream node, Socket onward, Function<byte[], List<byte[]>> fault)
            throws IOException {
        for (byte[] header = node.readNBytes(48); header.length == 48; header = node.readNBytes(48)) {
            byte[] frame = Arrays.copyOf(
                    header, 48 + ByteBuffer.wrap(header).order(LITTLE_ENDIAN).getInt(40));
            node.readNBytes(frame, 48, frame.length - 48);
            List<byte[]> passed = fault.apply(frame);
            if (passed == null) {
                onward.getOutputStream().write(frame, 0, frame.length - 1);
                onward.shutdownOutput();
                break;
            }
            for (byte[] each : passed) {
                onward.getOutputStream().write(each);
            }
        }
        return null;
    }

    private int relayDatagrams(InetSocketAddress client, Function<byte[], List<byte[]>> fault) throws IOException {
        DatagramSocket socket = keep(new DatagramSocket(0, LOOPBACK));
        socket.setReceiveBufferSize(8 << 20);
        run(() -> {
            Map<Short, SocketAddress> nodes = new HashMap<>();
            byte[] buffer = new byte[1 << 16];
            while (true) {
                DatagramPacket packet = new DatagramPacket(buffer, buffer.length);
                socket.receive(packet);
                byte[] frame = Arrays.copyOf(buffer, packet.getLength());
                short stream = ByteBuffer.wrap(frame).getShort(6);
                if (!packet.getSocketAddress().equals(client)) {
                    nodes.put(stream, packet.getSocketAddress());
                    for (byte[] each : requireNonNullElse(fault.apply(frame), List.<byte[]>of())) {
                        socket.send(new DatagramPacket(each, each.length, client));
                    }
                } else if (deliversClientDatagram.getAsBoolean()) {
                    socket.send(new DatagramPacket(frame, frame.length, nodes.get(stream)));
                }
            }
        });
        return socket.getLocalPort();
    }

    private <T extends Closeable> T keep(T socket) {
        sockets.add(socket);
        return socket;
    }

    /** Runs a relay task in the background. The task ends when its socket is closed. */
    private void run(Callable<?> work) {
        var unused = threads.submit(work);
    }

    @Override
    public void close() throws IOException {
        server.stop(0);
        threads.shutdownNow();
        for (Closeable socket : sockets) {
            socket.close();
        }
    }
}
