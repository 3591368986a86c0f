package io.hdmcp.config;

import io.hdmcp.model.error.SetupException;
import io.vertx.config.ConfigRetriever;
import io.vertx.config.ConfigRetrieverOptions;
import io.vertx.config.ConfigStoreOptions;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.time.Duration;

/** A YAML file that is read through vertx-config. */
public record YamlFile(Vertx vertx, Path path) {
    /** Reads the file once, and fails with a {@link SetupException} if it cannot be used. */
    public Future<YamlMapping> read() {
        return retrieve().map(this::rootOf);
    }

    Future<JsonObject> retrieve() {
        return retriever(Duration.ZERO).getConfig();
    }

    /** The retriever yields an empty object if the file is missing. With a zero interval it does not watch the file. */
    ConfigRetriever retriever(Duration scanInterval) {
        ConfigStoreOptions store = new ConfigStoreOptions()
                .setType(BoundedFileStore.TYPE)
                .setFormat(StrictYamlProcessor.FORMAT)
                .setConfig(JsonObject.of(BoundedFileStore.PATH, path.toString()));
        return ConfigRetriever.create(
                vertx, new ConfigRetrieverOptions().addStore(store).setScanPeriod(scanInterval.toMillis()));
    }

    /** Converts a retriever's result to the top-level mapping, or throws the error that the result holds. */
    YamlMapping rootOf(JsonObject config) {
        if (config.isEmpty()) {
            throw new SetupException(path + " does not exist.");
        }
        if (config.containsKey(BoundedFileStore.ERROR)) {
            throw new SetupException(config.getString(BoundedFileStore.ERROR));
        }
        return new YamlMapping(
                path,
                config.getJsonObject(StrictYamlProcessor.VALUES),
                config.getJsonObject(StrictYamlProcessor.POSITIONS));
    }
}
