package io.hdmcp.config;

import io.vertx.config.yaml.YamlProcessor;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The vertx-config format of our YAML files. Vert.x's own processor reads an empty file as an empty document, lets a
 * repeated key win, reads {@code no} as false and gives no line numbers, so a {@link YamlSource} prepares its input.
 *
 * <p>The result has either {@link #VALUES} and {@link #POSITIONS}, or {@link #ERROR}. An error is a result and not a
 * failure, because a retriever tells its listeners only about results.
 */
public final class StrictYamlProcessor extends YamlProcessor {
    static final String FORMAT = "strict-yaml";
    static final String VALUES = "values";
    static final String POSITIONS = "positions";
    static final String ERROR = "error";

    /** A retriever processes its file at every scan, changed or not. A process has at most two such files. */
    private final Map<Path, Parsed> latest = new ConcurrentHashMap<>();

    private record Parsed(Buffer content, JsonObject result) {}

    @Override
    public String name() {
        return FORMAT;
    }

    @Override
    public Future<JsonObject> process(Vertx vertx, JsonObject store, Buffer content) {
        Path file = Path.of(store.getString("path"));
        Parsed previous = latest.get(file);
        if (previous != null && previous.content().equals(content)) {
            return Future.succeededFuture(previous.result());
        }
        return vertx.executeBlocking(() -> new YamlSource(file, content), false)
                .compose(source -> super.process(vertx, store, source.withQuotedScalars)
                        .map(values -> JsonObject.of(VALUES, values, POSITIONS, source.positions)))
                .otherwise(cause -> JsonObject.of(ERROR, String.valueOf(cause.getMessage())))
                .onSuccess(result -> latest.put(file, new Parsed(content, result)));
    }
}
