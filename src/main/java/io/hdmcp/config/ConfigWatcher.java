package io.hdmcp.config;

import io.hdmcp.bus.Bus;
import io.hdmcp.failure.SetupException;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the Proxy list and the named queries equal to their last good files. */
public final class ConfigWatcher extends VerticleBase {
    private static final Logger LOG = LoggerFactory.getLogger(ConfigWatcher.class);
    private static final long POLL_MILLIS = 300;

    private final Bus bus;
    private final Consumer<ProxyList> watcher;
    private final List<ProxyConfig> embedded;
    private final WatchedFile<List<ProxyConfig>> proxies;
    private final NamedQueries namedQueries;

    /** Blocks. With an embedded instance the file is optional. Each list goes to the bus, and to {@code watcher}. */
    public ConfigWatcher(
            Bus bus, Path file, List<ProxyConfig> embedded, NamedQueries namedQueries, Consumer<ProxyList> watcher) {
        Set<String> taken = embedded.stream().map(ProxyConfig::name).collect(Collectors.toSet());
        this.bus = bus;
        this.watcher = watcher;
        this.embedded = embedded;
        this.namedQueries = namedQueries;
        this.proxies =
                new WatchedFile<>(file, "Proxy list", content -> ProxyListParser.parse(file, content, taken), () -> {
                    if (embedded.isEmpty()) {
                        throw new SetupException(
                                file
                                        + " does not exist. Set PROXY_CONFIG_PATH to a Proxy list (conf/proxies.yaml is a sample), or pass --demo or --data.");
                    }
                    return List.of();
                });
    }

    @Override
    public Future<?> start() {
        return apply(proxies.value(), null).onSuccess(applied -> pollLater());
    }

    private void pollLater() {
        vertx.setTimer(
                POLL_MILLIS,
                timer -> vertx.executeBlocking(() -> {
                            namedQueries.poll();
                            return proxies.poll();
                        })
                        .onSuccess(changed -> changed.ifPresent(list -> apply(list.value(), list.problem())))
                        .onFailure(cause -> LOG.error("Could not check the configuration files", cause))
                        .onComplete(polled -> pollLater()));
    }

    private Future<Void> apply(List<ProxyConfig> listed, @Nullable String problem) {
        ProxyList list =
                new ProxyList(Stream.concat(embedded.stream(), listed.stream()).toList(), problem);
        watcher.accept(list);
        return bus.request(ProxyList.CHANGED, list);
    }
}
