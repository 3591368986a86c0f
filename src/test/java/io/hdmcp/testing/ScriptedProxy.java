package io.hdmcp.testing;

import static io.hdmcp.testing.TestJson.json;
import static io.hdmcp.testing.TestJson.strictJson;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.hdmcp.cli.RunningService;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/**
 * A fake HD Proxy and its Storage Nodes, written from the protocol's specification on the JDK's sockets. The fake
 * answers correctly unless a test sets {@link #intercept} or {@link #onSelect}. It also does the unusual things that
 * the protocol allows: tiny pages, cursors that need URL encoding, unknown keys, and frames that arrive before the
 * select's reply.
 */
public final class ScriptedProxy implements AutoCloseable {
    /** The schema of the dataset 'events': a Unix time and a number in each record, in one-minute batches. */
    public static final String EVENTS = """
            {id: 'ev/1 &', name: 'events', record_len: 8, dataset_type: 'time_series', time_index_field: 1,
             time_index_interval: 60, vendor_extra: {}, fields: [
              {name: 'n', type: 'uint32', first_byte_position: 4, last_byte_position: 8},
              {name: 't', type: 'uint32', first_byte_position: 0, last_byte_position: 4}]}""";

    public final List<Request> requests = new CopyOnWriteArrayList<>();
    /** Each batch's records, keyed by the batch's start time. All datasets share these batches. */
    public final NavigableMap<Long, byte[]> batches = new ConcurrentSkipListMap<>();

    public volatile String datasets = EVENTS;
    public volatile int pageSize = 2;
    /** Called first for every request. A non-null reply replaces the normal one. */
    public volatile Function<Request, Reply> intercept = request -> null;

    /** Answers each select. By default, all the requested records are delivered on two streams. */
    public volatile SelectScript onSelect = select -> select.deliverAll(2);

    private final HttpServer server;
    private final String scheme;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();

    public record Request(String path, Map<String, String> query, Function<String, String> header, String body) {}

    public record Reply(int status, String body, Map<String, String> headers) {
        public Reply(int status, String body) {
            this(status, body, Map.of());
        }

        public Reply withHeader(String name, String value) {
            return new Reply(status, body, Map.of(name, value));
        }

        public static Reply ok(String relaxedJson) {
            return new Reply(200, json(relaxedJson).toString());
        }

        public static Reply error(int status, String message) {
            return new Reply(
                    status,
                    json("{statusCode: " + status + ", error: 'x', message: '" + message + "'}")
                            .toString());
        }
    }

    public interface SelectScript {
        Reply answer(Select select) throws Exception;
    }

    public ScriptedProxy() throws IOException {
        this(0);
    }

    public ScriptedProxy(int port) throws IOException {
        this(HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0), "http");
    }

    public ScriptedProxy(HttpServer server, String scheme) {
        this.server = server;
        this.scheme = scheme;
        server.setExecutor(threads);
        server.createContext("/", this::handle);
        server.start();
    }

    /** Adds one event per second, starting at {@link RunningService#START} and numbered from 1. */
    public ScriptedProxy withEvents(int seconds) {
        for (int first = 0; first < seconds; first += 60) {
            ByteBuffer records =
                    ByteBuffer.allocate(8 * Math.min(60, seconds - first)).order(LITTLE_ENDIAN);
            for (int second = first; records.hasRemaining(); second++) {
                records.putInt((int) (RunningService.START + second)).putInt(second + 1);
            }
            batches.put(RunningService.START + first, records.array());
        }
        return this;
    }

    public String url() {
        return scheme + "://127.0.0.1:" + server.getAddress().getPort();
    }

    public List<JsonNode> selects() {
        return requests.stream()
                .filter(request -> request.path().endsWith("/select"))
                .map(request -> strictJson(request.body()))
                .toList();
    }

    public static String batchId(long start) {
        return "ab".repeat(56) + HexFormat.of().toHexDigits(start);
    }

    private void handle(HttpExchange exchange) throws IOException {
        Map<String, String> query = new HashMap<>();
        for (String pair :
                requireNonNullElse(exchange.getRequestURI().getRawQuery(), "=").split("&", -1)) {
            // Like some real servers, this one does not decode '+' as a space.
            query.put(pair.split("=", 2)[0], URLDecoder.decode(pair.split("=", 2)[1].replace("+", "%2B"), UTF_8));
        }
        Request request = new Request(
                exchange.getRequestURI().getPath(),
                query,
                exchange.getRequestHeaders()::getFirst,
                new String(exchange.getRequestBody().readAllBytes(), UTF_8));
        requests.add(request);
        Reply reply = Optional.ofNullable(intercept.apply(request)).orElseGet(() -> answer(request));
        reply.headers().forEach(exchange.getResponseHeaders()::add);
        byte[] body = reply.body().getBytes(UTF_8);
        exchange.sendResponseHeaders(reply.status(), body.length == 0 ? -1 : body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    private Reply answer(Request request) {
        try {
            return switch (request.path().replaceFirst(".*/v1/hd/", "")) {
                case "schema" -> Reply.ok("{datasets: [" + datasets + "], vendor_extra: 1}");
                case "batches" -> list(request.query());
                case "select" -> onSelect.answer(new Select(strictJson(request.body())));
                default -> Reply.error(404, "no such path");
            };
        } catch (Exception failed) {
            return Reply.error(500, "the script failed: " + failed.getClass().getName());
        }
    }

    private JsonNode dataset(String id) {
        return json("[" + datasets + "]")
                .valueStream()
                .filter(each ->
                        each.path("id").asText(each.path("name").asText()).equals(id))
                .findFirst()
                .orElseThrow();
    }

    private Reply list(Map<String, String> query) {
        JsonNode dataset = dataset(query.get("dataset_id"));
        long interval = dataset.path("time_index_interval").asLong(60);
        int recordBytes = dataset.get("record_len").asInt();
        long from = Long.parseLong(query.getOrDefault("start_time", "-99999999999"));
        long to = Long.parseLong(query.getOrDefault("end_time", "99999999999"));
        NavigableMap<Long, byte[]> listed = batches.subMap(from - interval, false, to, false);
        if (query.containsKey("summary")) {
            return Reply.ok("{batch_count: %d, records: %d, start_time: %s, end_time: %s}"
                    .formatted(
                            listed.size(),
                            listed.values().stream()
                                    .mapToLong(records -> records.length / recordBytes)
                                    .sum(),
                            listed.isEmpty() ? null : listed.firstKey(),
                            listed.isEmpty() ? null : listed.lastKey() + interval));
        }
        int skipped = Integer.parseInt(query.getOrDefault("cursor", "a+b &=0").substring("a+b &=".length()));
        String page = listed.entrySet().stream()
                .skip(skipped)
                .limit(pageSize)
                .map(batch -> "{id: '%s', start_time: %d, records: %d}"
                        .formatted(batchId(batch.getKey()), batch.getKey(), batch.getValue().length / recordBytes))
                .collect(joining(","));
        return Reply.ok("{batches: [" + page + "]"
                + (skipped + pageSize < listed.size() ? ", next: 'a+b &=" + (skipped + pageSize) + "'}" : "}"));
    }

    /** A select request, with methods that a script uses to answer it correctly or incorrectly. */
    public final class Select {
        public final JsonNode request;

        Select(JsonNode request) {
            this.request = request;
        }

        public FrameEncoder frames(int stream) {
            return new FrameEncoder(
                    request.get("query_id").asLong(),
                    request.get("return_token").asText(),
                    stream);
        }

        public Socket connect() throws IOException {
            byte[] address = request.has("return_host")
                    ? InetAddress.getAllByName(request.get("return_host").asText())[0].getAddress()
                    : ByteBuffer.allocate(4)
                            .putInt((int) request.at("/target_dps/0").asLong())
                            .array();
            assertThat(InetAddress.getByAddress(address).isLoopbackAddress()).isTrue();
            Socket socket = new Socket(
                    InetAddress.getByAddress(address),
                    request.get("return_port").asInt());
            sockets.add(socket);
            return socket;
        }

        /** Sends the frames in a single write on a new connection, and leaves the connection open. */
        public Socket send(List<byte[]> frames) throws IOException {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            frames.forEach(bytes::writeBytes);
            Socket socket = connect();
            socket.getOutputStream().write(bytes.toByteArray());
            return socket;
        }

        /** Returns the correct frames for one stream, when the batches are divided among {@code streams} nodes. */
        public List<byte[]> goodFrames(int stream, int streams) {
            int recordBytes = dataset(request.get("dataset_id").asText())
                    .get("record_len")
                    .asInt();
            int perFrame = (request.get("max_frame_bytes").asInt() - 48) / recordBytes * recordBytes;
            List<byte[]> frames = new ArrayList<>();
            long records = 0;
            for (int i = stream; i < request.get("batch_ids").size(); i += streams) {
                long start = HexFormat.fromHexDigitsToLong(
                        request.get("batch_ids").get(i).asText().substring(112));
                byte[] batch = batches.get(start);
                for (int from = 0; from < batch.length; from += perFrame) {
                    frames.add(frames(stream)
                            .data(
                                    frames.size(),
                                    start,
                                    Arrays.copyOfRange(batch, from, Math.min(batch.length, from + perFrame))));
                }
                records += batch.length / recordBytes;
            }
            frames.add(frames(stream).end(frames.size(), records));
            return frames;
        }

        /** Sends the frames of every stream, and only then returns the reply. */
        public Reply deliverAll(int streams) throws IOException {
            for (int stream = 0; stream < streams; stream++) {
                send(goodFrames(stream, streams)).close();
            }
            return streams(streams);
        }

        public Reply streams(int count) {
            return Reply.ok("{streams: " + count + ", vendor_extra: 1}");
        }

        /** Runs {@code work} on another thread, so that the reply does not wait for it. */
        public void later(Callable<?> work) {
            var unused = threads.submit(work);
        }
    }

    @Override
    public void close() throws IOException {
        server.stop(0);
        threads.shutdownNow();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
