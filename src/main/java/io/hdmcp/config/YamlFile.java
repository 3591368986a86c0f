package io.hdmcp.config;

import io.hdmcp.model.error.SetupException;
import io.vertx.config.ConfigRetriever;
import io.vertx.config.ConfigRetrieverOptions;
import io.vertx.config.ConfigStoreOptions;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** A YAML file that is read through vertx-config. */
public record YamlFile(Vertx vertx, Path path) {
    /** Reads the file once, and fails with a {@link SetupException} if it cannot be used. */
    public Future<YamlMapping> read() {
        return retrieve().compose(config -> vertx.executeBlocking(() -> rootOf(config), false));
    }

    /** The size is checked first, because vertx-config reads a file whole, however large it is. */
    Future<JsonObject> retrieve() {
        return vertx.executeBlocking(() -> path.toFile().length(), false).compose(bytes -> {
            YamlSource.checkSize(path, bytes);
            return retriever(Duration.ZERO).getConfig();
        });
    }

    /** It gives an empty object for a file that is missing or unreadable. With a zero interval it does not scan. */
    ConfigRetriever retriever(Duration scanInterval) {
        ConfigStoreOptions store = new ConfigStoreOptions()
                .setType("file")
                .setFormat(StrictYamlProcessor.FORMAT)
                .setOptional(true)
                .setConfig(JsonObject.of("path", path.toString()));
        return ConfigRetriever.create(
                vertx, new ConfigRetrieverOptions().addStore(store).setScanPeriod(scanInterval.toMillis()));
    }

    /** Turns what a retriever gave into the top-level mapping, or throws its error. Blocks. */
    YamlMapping rootOf(JsonObject config) {
        if (config.isEmpty()) {
            throw new SetupException(path
                    + (Files.notExists(path)
                            ? " does not exist."
                            : " cannot be read. Check that it is a file, and its permissions."));
        }
        if (config.containsKey(StrictYamlProcessor.ERROR)) {
            throw new SetupException(config.getString(StrictYamlProcessor.ERROR));
        }
        return new YamlMapping(
                path,
                config.getJsonObject(StrictYamlProcessor.VALUES),
                config.getJsonObject(StrictYamlProcessor.POSITIONS));
    }
}
