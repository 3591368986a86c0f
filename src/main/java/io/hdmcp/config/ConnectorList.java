package io.hdmcp.config;

import io.hdmcp.runtime.Topic;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The connectors in force.
 *
 * @param loadError why the file on disk is not the list in force, if it is not
 */
public record ConnectorList(
        List<ConnectorConfig> connectors, @Nullable String loadError) {
    /** The config watcher sends each new list here. */
    public static final Topic<ConnectorList, Void> CHANGED = new Topic<>("config.proxies");
}
