package io.hdmcp.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** An HTTP+SSE client. */
public final class SseClient implements AutoCloseable {
    private final InputStream stream;
    private final BufferedReader lines;
    private final McpClient endpoint;

    public SseClient(URI url) throws Exception {
        HttpResponse<InputStream> response =
                McpClient.HTTP.send(HttpRequest.newBuilder(url).build(), HttpResponse.BodyHandlers.ofInputStream());
        assertThat(response.headers().firstValue("Content-Type")).contains("text/event-stream");
        stream = response.body();
        lines = new BufferedReader(new InputStreamReader(stream, UTF_8));
        endpoint = new McpClient(url.resolve(next("endpoint")), null);
    }

    public HttpResponse<String> post(String message) throws Exception {
        return endpoint.post(message);
    }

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
