package io.hdmcp.config;

import io.hdmcp.model.error.SetupException;
import io.hdmcp.runtime.TypedEventBus;
import io.vertx.config.ConfigRetriever;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Watches the files of the connector list and the named queries, and applies each valid version. */
public final class ConfigWatcher extends VerticleBase {
    private final TypedEventBus bus;
    private final Consumer<ConnectorList> listener;
    private final ConnectorList embedded;
    private final Path file;
    private final NamedQueryFile namedQueries;
    private final List<ConfigRetriever> retrievers = new ArrayList<>();

    /**
     * {@code embedded} holds the connectors and lists from the command line. If it has a connector, the file is
     * optional. Each new connector list is sent to {@code listener} and to the event bus.
     */
    public ConfigWatcher(
            TypedEventBus bus,
            Path file,
            ConnectorList embedded,
            NamedQueryFile namedQueries,
            Consumer<ConnectorList> listener) {
        this.bus = bus;
        this.listener = listener;
        this.embedded = embedded;
        this.namedQueries = namedQueries;
        this.file = file;
    }

    @Override
    public Future<?> start() {

        return WatchedFile.open(
                        new YamlFile(vertx, file),
                        "Proxy list",
                        root -> ConnectorListParser.parse(root, embedded),
                        this::withoutFile)
                .compose(connectors -> apply(connectors.value(), null).onSuccess(applied -> {
                    retrievers.add(connectors.watch(this::apply));
                    namedQueries.watchFile().ifPresent(retrievers::add);
                }));
    }

    @Override
    public Future<?> stop() {
        return Future.join(retrievers.stream().map(ConfigRetriever::close).toList());
    }

    private ConnectorList withoutFile() {
        if (embedded.connectors().isEmpty()) {
            throw new SetupException(
                    file
                            + " does not exist. Set PROXY_CONFIG_PATH to a Proxy list (conf/proxies.yaml is a sample), or pass --demo or --data.");
        }
        return ConnectorList.of(List.of());
    }

    private Future<Void> apply(ConnectorList listed, @Nullable String problem) {
        ConnectorList list = embedded.followedBy(listed, problem);
        listener.accept(list);
        return bus.request(ConnectorList.CHANGED, list);
    }
}
