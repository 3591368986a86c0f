package io.hdmcp.config;

import io.hdmcp.model.address.NamedNetworks;
import io.hdmcp.runtime.Topic;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What proxies.yaml and the command line put in force.
 *
 * @param lists the tables that SQL on any connector can join, each as {@link ConnectorConfig#list} gives it
 * @param demoNetworks those of the demo, which apply to it unless the operator names {@code networks}
 * @param loadError why the file on disk is not the list in force, if it is not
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

    /** These entries of the command line, followed by those of the file. */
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
