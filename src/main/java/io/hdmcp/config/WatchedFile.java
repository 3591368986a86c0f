package io.hdmcp.config;

import io.hdmcp.model.error.SetupException;
import io.vertx.config.ConfigRetriever;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The last valid content of a YAML file. vertx-config compares content and not modification times, so it also detects a
 * ConfigMap's symlink swap and an editor's rename. Only the event loop that watches the file may use this object.
 */
final class WatchedFile<T> {
    private static final Logger LOG = LoggerFactory.getLogger(WatchedFile.class);
    private static final Duration SCAN_INTERVAL = Duration.ofMillis(300);

    private final YamlFile file;
    private final String description;
    private final Function<YamlMapping, T> parser;
    private JsonObject applied;
    private T lastValid;

    private WatchedFile(
            YamlFile file, String description, Function<YamlMapping, T> parser, JsonObject applied, T lastValid) {
        this.file = file;
        this.description = description;
        this.parser = parser;
        this.applied = applied;
        this.lastValid = lastValid;
    }

    /** Fails if the file is invalid, because there is no earlier content to fall back on. */
    static <T> Future<WatchedFile<T>> open(
            YamlFile file, String description, Function<YamlMapping, T> parser, Supplier<T> ifMissing) {
        return file.retrieve()
                .compose(config -> file.vertx()
                        .executeBlocking(
                                () -> config.isEmpty() ? ifMissing.get() : parser.apply(file.rootOf(config)), false)
                        .map(value -> new WatchedFile<>(file, description, parser, config, value)));
    }

    T value() {
        return lastValid;
    }

    /**
     * After each edit, gives the listener the last valid content and, if the edit was refused, the reason. The scans
     * continue until the returned retriever is closed.
     */
    ConfigRetriever watch(BiConsumer<T, @Nullable String> listener) {
        ConfigRetriever retriever = file.retriever(SCAN_INTERVAL);
        retriever.listen(change -> applyWhenStable(change.getNewConfiguration(), retriever, listener));
        // The file may have changed since it was opened.
        retriever.getConfig().onSuccess(config -> applyWhenStable(config, retriever, listener));
        return retriever;
    }

    /**
     * Applies a change only after two reads agree, because a half-written file can be valid but lack an access rule.
     */
    private void applyWhenStable(JsonObject seen, ConfigRetriever retriever, BiConsumer<T, @Nullable String> listener) {
        file.vertx()
                .timer(SCAN_INTERVAL.toMillis())
                .compose(elapsed -> retriever.getConfig())
                .onSuccess(config -> {
                    if (!config.equals(seen)) {
                        applyWhenStable(config, retriever, listener);
                    } else if (!config.equals(applied)) {
                        apply(config, listener);
                    }
                });
    }

    private void apply(JsonObject config, BiConsumer<T, @Nullable String> listener) {
        applied = config;
        file.vertx()
                .executeBlocking(() -> parser.apply(file.rootOf(config)))
                .onSuccess(value -> {
                    lastValid = value;
                    LOG.info("Applied the new {}", file.path());
                    listener.accept(value, null);
                })
                .onFailure(cause -> {
                    String error = cause.getMessage() + " The last good " + description + " stays in force.";
                    LOG.atError()
                            .setCause(cause instanceof SetupException ? null : cause)
                            .log("{}", error);
                    listener.accept(lastValid, error);
                });
    }
}
