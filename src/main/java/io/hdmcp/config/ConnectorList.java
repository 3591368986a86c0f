package io.hdmcp.config;

import io.hdmcp.model.address.NamedNetworks;
import io.hdmcp.runtime.Topic;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The connectors, lists and networks that proxies.yaml and the command line configure.
 *
 * @param lists the tables that SQL on any connector can join, each created by {@link ConnectorConfig#list}
 * @param demoNetworks the demo's networks, which apply to the demo unless the operator defines {@code networks}
 * @param loadError why the latest edit of the file was rejected, or null if the file on disk is the one in use
 */
public record ConnectorList(
        List<ConnectorConfig> connectors,
        List<ConnectorConfig> lists,
        NamedNetworks networks,
        NamedNetworks demoNetworks,
        @Nullable String loadError) {
    /** The config watcher sends each new list here. */
    public static final Topic<ConnectorList, Void> CHANGED = new Topic<>("config.proxies");

    public static ConnectorList of(List<ConnectorConfig> connectors) {
        return new ConnectorList(connectors, List.of(), NamedNetworks.NONE, NamedNetworks.NONE, null);
    }

    /** Returns this list, which comes from the command line, followed by the entries of the file. */
    ConnectorList followedBy(ConnectorList file, @Nullable String problem) {
        return new ConnectorList(
                Stream.concat(connectors.stream(), file.connectors.stream()).toList(),
                Stream.concat(lists.stream(), file.lists.stream()).toList(),
                file.networks,
                demoNetworks,
                problem);
    }

    public NamedNetworks networksOf(ConnectorConfig connector) {
        return connector.isEmbedded() && networks.names().isEmpty() ? demoNetworks : networks;
    }
}
