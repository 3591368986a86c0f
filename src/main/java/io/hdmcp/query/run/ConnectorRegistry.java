package io.hdmcp.query.run;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static java.util.stream.Collectors.joining;

import io.hdmcp.auth.AccessPolicy;
import io.hdmcp.auth.Caller;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.config.ConnectorList;
import io.hdmcp.connector.Connector;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.FairQueue;
import io.hdmcp.runtime.Timers;
import io.hdmcp.sql.Definitions;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The currently configured connectors, each with its instance. Only the coordinator's event loop may use this class.
 */
public final class ConnectorRegistry {
    private static final int MAX_CONCURRENT_FETCHES = 16;

    private final Vertx vertx;
    private final Function<ConnectorConfig, Connector> connectorFactory;
    private final Duration maxQueryTime;
    /**
     * Bounds the records in transit. The limit is per connector, so that a hung connector does not block the others.
     */
    private final int concurrentFetches;
    /** The map is replaced and never modified, because the metrics read it from another thread. */
    private volatile Map<String, Registration> byName = Map.of();

    private Map<String, Registration> lists = Map.of();
    private ConnectorList applied = ConnectorList.of(List.of());

    public record Registration(ConnectorConfig config, Connector instance, FairQueue fetchQueue) {
        public String name() {
            return config.name();
        }
    }

    public ConnectorRegistry(
            Vertx vertx,
            Function<ConnectorConfig, Connector> connectorFactory,
            Duration maxQueryTime,
            long memoryBytes) {
        // A large fetch has about 60 MB in transit.
        this.concurrentFetches = (int) Math.max(2, Math.min(8, memoryBytes / 250_000_000));
        this.vertx = vertx;
        this.maxQueryTime = maxQueryTime;
        this.connectorFactory = connectorFactory;
    }

    /**
     * Applies a new list, and returns the connectors that are new or changed. Unchanged connectors keep their
     * connections and fetches.
     */
    public List<Registration> apply(ConnectorList list) {
        Map<String, Registration> before = byName;
        applied = list;
        lists = replace(lists, list.lists(), connectorFactory);
        byName = replace(
                before,
                list.connectors(),
                config -> new ConnectorWithLists(connectorFactory.apply(config), this::listsFor));
        return all().stream()
                .filter(connector -> !connector.equals(before.get(connector.name())))
                .toList();
    }

    private Map<String, Registration> replace(
            Map<String, Registration> before,
            List<ConnectorConfig> configs,
            Function<ConnectorConfig, Connector> factory) {
        Map<String, Registration> after = new LinkedHashMap<>();
        for (ConnectorConfig config : configs) {
            Registration known = before.get(config.name());
            boolean unchanged = known != null && known.config().equals(config);
            after.put(
                    config.name(),
                    unchanged
                            ? known
                            : new Registration(
                                    config,
                                    factory.apply(config),
                                    new FairQueue(Timers.of(vertx), concurrentFetches, MAX_CONCURRENT_FETCHES)));
        }
        // A replaced or removed connector stays open until the deadlines of its running queries have passed.
        before.values().stream()
                .filter(connector -> !connector.equals(after.get(connector.name())))
                .forEach(connector -> vertx.setTimer(
                        maxQueryTime.toMillis(), unused -> connector.instance().close()));
        return after;
    }

    private List<Registration> listsFor(Caller caller) {
        return lists.values().stream()
                .filter(list -> AccessPolicy.allowsGroupsOf(list.config(), caller))
                .toList();
    }

    /** Whether the caller may still use each list among the connector's {@code datasets}. */
    public boolean allowsLists(Registration connector, List<Dataset> datasets, Caller caller) {
        return datasets.stream()
                .allMatch(dataset -> ((ConnectorWithLists) connector.instance()).mayUse(dataset, caller));
    }

    public Definitions definitionsOf(Registration connector) {
        return new Definitions(null, connector.config().views(), applied.networksOf(connector.config()));
    }

    /** Returns the named connector if the caller may use it. A null name selects the caller's only connector. */
    public Registration resolve(Caller caller, @Nullable String name) {
        List<Registration> visible = visibleTo(caller);
        List<Registration> allowed = allowedFor(caller);
        List<Registration> choices = allowed.isEmpty() ? visible : allowed;
        Optional<Registration> match = name == null
                ? choices.stream().filter(only -> choices.size() == 1).findFirst()
                : visible.stream()
                        .filter(connector -> connector.name().equals(name))
                        .findFirst();
        if (match.isPresent() && allowed.contains(match.get())) {
            return match.get();
        }
        if (match.isPresent() || (name == null && allowed.isEmpty() && !visible.isEmpty())) {
            throw new Failure(
                    REFUSED,
                    "You are in none of the groups that may use this Proxy (allow_groups in proxies.yaml). Ask the operator for access.");
        }
        String missing = name != null ? name : caller.pinnedConnector();
        String what =
                missing == null ? "proxy_name is missing. " : "There is no Proxy " + Failure.quote(missing) + ". ";
        throw new Failure(
                INVALID_ARGUMENT,
                what
                        + (allowed.isEmpty()
                                ? "No Proxy is available to you. Ask the operator to add one to proxies.yaml."
                                : "Pass one of: "
                                        + allowed.stream()
                                                .map(Registration::name)
                                                .collect(joining(", ")) + "."));
    }

    public List<Registration> resolveOrAll(Caller caller, @Nullable String name) {
        return name == null && caller.pinnedConnector() == null ? allowedFor(caller) : List.of(resolve(caller, name));
    }

    private List<Registration> visibleTo(Caller caller) {
        return byName.values().stream()
                .filter(connector -> AccessPolicy.isVisible(caller, connector.name()))
                .toList();
    }

    private List<Registration> allowedFor(Caller caller) {
        return visibleTo(caller).stream()
                .filter(connector -> AccessPolicy.allowsGroupsOf(connector.config(), caller))
                .toList();
    }

    private List<Registration> all() {
        return List.copyOf(byName.values());
    }

    public int queued() {
        return byName.values().stream()
                .mapToInt(connector -> connector.fetchQueue().queued())
                .sum();
    }

    public boolean isCurrent(Registration connector) {
        return connector.equals(byName.get(connector.name()));
    }

    /**
     * Returns why the latest edit of the connector list was rejected, if it was. The reason may quote any entry of the
     * file, so a caller who may not use every connector and list gets a generic message.
     */
    public Optional<String> loadError(Caller caller) {
        boolean seesAll = caller.pinnedConnector() == null
                && allowedFor(caller).size() == byName.size()
                && listsFor(caller).size() == lists.size();
        return Optional.ofNullable(applied.loadError())
                .map(whole -> seesAll
                        ? whole
                        : "The latest edit of the Proxy list was not applied. The service's log says why.");
    }
}
