package io.hdmcp.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;

/**
 * Reads a stream of server-sent events: an MCP session on the HTTP+SSE transport, a Streamable HTTP stream, or a query
 * on the stream port.
 */
public final class SseClient implements AutoCloseable {
    private final InputStream stream;
    private final BufferedReader lines;
    private McpClient endpoint;

    public SseClient(URI url) throws Exception {
        this(new McpClient(url, null));
    }

    public SseClient(McpClient client) throws Exception {
        this(client.request(), client);
        if (client.sessionId() == null) {
            endpoint = new McpClient(URI.create(client.url() + next("endpoint")), null, client.headers());
        }
    }

    /** Returns the client that posts this session's messages. */
    public McpClient endpoint() {
        return endpoint;
    }

    private SseClient(HttpRequest.Builder request, McpClient endpoint) throws Exception {
        HttpResponse<InputStream> response =
                McpClient.HTTP.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
        assertThat(response.headers().firstValue("Content-Type")).contains("text/event-stream");
        assertThat(response.headers().firstValue("X-Accel-Buffering")).contains("no");
        this.stream = response.body();
        this.lines = new BufferedReader(new InputStreamReader(stream, UTF_8));
        this.endpoint = endpoint;
    }

    /** Posts one request, and returns the event stream that answers it. */
    public static SseClient answering(McpClient client, String request) throws Exception {
        return new SseClient(
                client.request()
                        .header("Accept", "application/json, text/event-stream")
                        .POST(HttpRequest.BodyPublishers.ofString(request)),
                client);
    }

    public JsonNode next() throws IOException {
        return TestJson.strictJson(next("message"));
    }

    /** Returns the next event's name and data. */
    public Map.Entry<String, JsonNode> nextEvent() throws IOException {
        String line = lines.readLine();
        while (line.isEmpty() || line.startsWith(":")) {
            line = lines.readLine();
        }
        return Map.entry(
                line.substring("event: ".length()),
                TestJson.strictJson(lines.readLine().substring("data: ".length())));
    }

    /**
     * Asserts that the next event has this name, and returns its data. Progress events are skipped, unless
     * {@code event} is "progress".
     */
    public JsonNode expect(String event) throws IOException {
        Map.Entry<String, JsonNode> next = nextEvent();
        if (next.getKey().equals("progress") && !event.equals("progress")) {
            return expect(event);
        }
        assertThat(next.getKey()).as("%s", next).isEqualTo(event);
        return next.getValue();
    }

    public String nextLine() throws IOException {
        return lines.readLine();
    }

    public HttpResponse<String> post(String message) throws Exception {
        return endpoint.post(message);
    }

    /** Posts a message, and returns the next message on the stream. */
    public String ask(String message) throws Exception {
        assertThat(post(message).statusCode()).isEqualTo(202);
        return next("message");
    }

    private String next(String event) throws IOException {
        String line = lines.readLine();
        while (line.isEmpty() || line.startsWith(":")) {
            line = lines.readLine();
        }
        assertThat(line).isEqualTo("event: " + event);
        return lines.readLine().substring("data: ".length());
    }

    @Override
    public void close() throws IOException {
        stream.close();
    }
}
