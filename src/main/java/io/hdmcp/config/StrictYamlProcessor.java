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
 * repeated key win, reads {@code no} as false and gives no line numbers, so a {@link ValidatedYaml} prepares its input.
 *
 * <p>The processor adds {@link #VALUES} and {@link #POSITIONS}, or an error, to the object from {@link
 * BoundedFileStore}. The file's bytes stay in that object, so that even an edit to a comment counts as a change. An
 * error is returned in the object too, because a retriever does not tell its listeners about a failed future.
 */
public final class StrictYamlProcessor extends YamlProcessor {
    static final String FORMAT = "strict-yaml";
    static final String VALUES = "values";
    static final String POSITIONS = "positions";

    /** A retriever processes its file at every scan, changed or not. A process has at most two such files. */
    private final Map<Path, Parsed> lastResultByFile = new ConcurrentHashMap<>();

    private record Parsed(Buffer stored, JsonObject result) {}

    @Override
    public String name() {
        return FORMAT;
    }

    @Override
    public Future<JsonObject> process(Vertx vertx, JsonObject options, Buffer stored) {
        Path file = Path.of(options.getString(BoundedFileStore.PATH));
        Parsed previous = lastResultByFile.get(file);
        if (previous != null && previous.stored().equals(stored)) {
            return Future.succeededFuture(previous.result());
        }
        JsonObject read = stored.toJsonObject();
        if (!read.containsKey(BoundedFileStore.CONTENT)) {
            return Future.succeededFuture(read);
        }
        return vertx.executeBlocking(() -> new ValidatedYaml(file, read.getBinary(BoundedFileStore.CONTENT)), false)
                .compose(validated -> super.process(vertx, options, validated.withQuotedScalars)
                        .map(values -> read.put(VALUES, values).put(POSITIONS, validated.positions)))
                .otherwise(cause -> read.put(BoundedFileStore.ERROR, String.valueOf(cause.getMessage())))
                .onSuccess(result -> lastResultByFile.put(file, new Parsed(stored, result)));
    }
}
