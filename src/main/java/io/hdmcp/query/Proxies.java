package io.hdmcp.query;

import static io.hdmcp.failure.Code.INVALID_ARGUMENT;

import io.hdmcp.config.ProxyConfig;
import io.hdmcp.config.ProxyList;
import io.hdmcp.failure.Failure;
import io.hdmcp.source.Source;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The Proxies in force, each with its source. One event loop owns it. */
final class Proxies {
    /** Bounds the records in transit. It is for each Proxy, so that one that hangs holds up no other. */
    private static final int FETCHES_AT_ONCE = 8;

    private final Function<ProxyConfig, Source> connect;
    private Map<String, Proxy> byName = Map.of();
    private @Nullable String problem;

    record Proxy(ProxyConfig config, Source source, Turns turns) {
        String name() {
            return config.name();
        }
    }

    Proxies(Function<ProxyConfig, Source> connect) {
        this.connect = connect;
    }

    /** Returns the entries that are new or changed. The others keep their connections and fetches. */
    List<Proxy> apply(ProxyList list) {
        Map<String, Proxy> before = byName;
        byName = new LinkedHashMap<>();
        problem = list.problem();
        for (ProxyConfig config : list.proxies()) {
            Proxy known = before.get(config.name());
            boolean unchanged = known != null && known.config().equals(config);
            byName.put(
                    config.name(),
                    unchanged ? known : new Proxy(config, connect.apply(config), new Turns(FETCHES_AT_ONCE)));
        }
        before.values().stream()
                .filter(proxy -> !isCurrent(proxy))
                .forEach(proxy -> proxy.source().close());
        return all().stream()
                .filter(proxy -> !proxy.equals(before.get(proxy.name())))
                .toList();
    }

    Proxy named(@Nullable String name) {
        if (name == null && byName.size() == 1) {
            return all().get(0);
        }
        Proxy proxy = name == null ? null : byName.get(name);
        if (proxy != null) {
            return proxy;
        }
        String what = name == null ? "proxy_name is missing. " : "There is no Proxy " + Failure.quote(name) + ". ";
        String choices = byName.isEmpty()
                ? "None is listed; have the operator add one to proxies.yaml."
                : "Pass one of: " + String.join(", ", byName.keySet()) + ".";
        throw new Failure(INVALID_ARGUMENT, what + choices);
    }

    List<Proxy> all() {
        return List.copyOf(byName.values());
    }

    boolean isCurrent(Proxy proxy) {
        return proxy.equals(byName.get(proxy.name()));
    }

    /** Why the file on disk is not the list in force. */
    Optional<String> problem() {
        return Optional.ofNullable(problem);
    }
}
