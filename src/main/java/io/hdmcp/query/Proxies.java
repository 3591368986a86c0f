package io.hdmcp.query;

import static io.hdmcp.failure.Code.INVALID_ARGUMENT;
import static io.hdmcp.failure.Code.REFUSED;
import static java.util.stream.Collectors.joining;

import io.hdmcp.access.Caller;
import io.hdmcp.access.Policy;
import io.hdmcp.config.ProxyConfig;
import io.hdmcp.config.ProxyList;
import io.hdmcp.failure.Failure;
import io.hdmcp.failure.Timers;
import io.hdmcp.schedule.FairQueue;
import io.hdmcp.source.Source;
import io.vertx.core.Vertx;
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

    private final Vertx vertx;
    private final Function<ProxyConfig, Source> connect;
    /** Replaced whole, as the metrics read it too. */
    private volatile Map<String, Proxy> byName = Map.of();

    private @Nullable String problem;

    record Proxy(ProxyConfig config, Source source, FairQueue turns) {
        String name() {
            return config.name();
        }
    }

    Proxies(Vertx vertx, Function<ProxyConfig, Source> connect) {
        this.vertx = vertx;
        this.connect = connect;
    }

    /** Returns the entries that are new or changed. The others keep their connections and fetches. */
    List<Proxy> apply(ProxyList list) {
        Map<String, Proxy> before = byName;
        Map<String, Proxy> after = new LinkedHashMap<>();
        problem = list.problem();
        for (ProxyConfig config : list.proxies()) {
            Proxy known = before.get(config.name());
            boolean unchanged = known != null && known.config().equals(config);
            after.put(
                    config.name(),
                    unchanged
                            ? known
                            : new Proxy(
                                    config,
                                    connect.apply(config),
                                    new FairQueue(Timers.of(vertx), FETCHES_AT_ONCE, 2 * FETCHES_AT_ONCE)));
        }
        byName = after;
        before.values().stream()
                .filter(proxy -> !isCurrent(proxy))
                .forEach(proxy -> proxy.source().close());
        return all().stream()
                .filter(proxy -> !proxy.equals(before.get(proxy.name())))
                .toList();
    }

    /** With no name, the only one that the caller has. */
    Proxy named(Caller caller, @Nullable String name) {
        List<Proxy> inSight = inSightOf(caller);
        List<Proxy> open = openTo(caller);
        List<Proxy> choices = open.isEmpty() ? inSight : open;
        Optional<Proxy> meant = name == null
                ? choices.stream().filter(only -> choices.size() == 1).findFirst()
                : inSight.stream().filter(proxy -> proxy.name().equals(name)).findFirst();
        if (meant.isPresent() && open.contains(meant.get())) {
            return meant.get();
        }
        if (meant.isPresent() || (name == null && open.isEmpty() && !inSight.isEmpty())) {
            throw new Failure(
                    REFUSED,
                    "You are in none of the groups that may use this Proxy (allow_groups in proxies.yaml). Ask the operator for access.");
        }
        String missing = name != null ? name : caller.proxy();
        String what =
                missing == null ? "proxy_name is missing. " : "There is no Proxy " + Failure.quote(missing) + ". ";
        throw new Failure(
                INVALID_ARGUMENT,
                what
                        + (open.isEmpty()
                                ? "None is listed for you; have the operator add one to proxies.yaml."
                                : "Pass one of: "
                                        + open.stream().map(Proxy::name).collect(joining(", ")) + "."));
    }

    List<Proxy> namedOrAll(Caller caller, @Nullable String name) {
        return name == null && caller.proxy() == null ? openTo(caller) : List.of(named(caller, name));
    }

    private List<Proxy> inSightOf(Caller caller) {
        return byName.values().stream()
                .filter(proxy -> Policy.isInSight(caller, proxy.name()))
                .toList();
    }

    private List<Proxy> openTo(Caller caller) {
        return inSightOf(caller).stream()
                .filter(proxy -> Policy.admits(proxy.config(), caller))
                .toList();
    }

    private List<Proxy> all() {
        return List.copyOf(byName.values());
    }

    int queued() {
        return byName.values().stream()
                .mapToInt(proxy -> proxy.turns().queued())
                .sum();
    }

    boolean isCurrent(Proxy proxy) {
        return proxy.equals(byName.get(proxy.name()));
    }

    /** Why the file on disk is not the list in force. It may quote any entry, so it is only for those who may see all. */
    Optional<String> problem(Caller caller) {
        boolean seesAll = caller.proxy() == null && openTo(caller).size() == byName.size();
        return Optional.ofNullable(problem)
                .map(whole -> seesAll
                        ? whole
                        : "The latest edit of the Proxy list was not applied. The service's log says why.");
    }
}
