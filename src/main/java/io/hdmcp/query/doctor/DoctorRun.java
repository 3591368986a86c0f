package io.hdmcp.query.doctor;

import static java.util.stream.Collectors.joining;

import io.hdmcp.config.Settings;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.run.ConnectorRegistry;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.runtime.TenantShare;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Runs the doctor's checks. The connectors are checked concurrently. */
public final class DoctorRun {
    /** Exceeds the connection timeout plus the round-trip timeout, so that a run always ends in a report. */
    public static final RunningQuery.Deadline DEADLINE =
            new RunningQuery.Deadline(Duration.ofSeconds(50), "the doctor's limit", false);

    private static final Duration CONNECTION_TIMEOUT = Duration.ofSeconds(7);
    private static final Duration MAX_ROUND_TRIP_TIMEOUT = Duration.ofSeconds(35);
    /** The doctor is a tenant of its own. Otherwise a caller whose fetches are stuck could not find out why. */
    private static final TenantShare DOCTOR_TENANT = new TenantShare("doctors", FetchContext.DEFAULT_QOS);

    private DoctorRun() {}

    public static Future<DoctorReport> run(
            Vertx vertx,
            Settings settings,
            Map<String, Number> engineRestarts,
            RunningQuery running,
            List<ConnectorRegistry.Registration> requested,
            Optional<String> listError) {
        running.enterPhase(QueryPhase.FETCHING, "checking the Proxies");
        // The round trip waits longer than the stall timeout, because a stall has the more informative message.
        Duration roundTripTimeout = Collections.min(
                List.of(settings.dataReturn().stallTimeout().plus(CONNECTION_TIMEOUT), MAX_ROUND_TRIP_TIMEOUT));
        Map<String, Future<List<DoctorCheck>>> checksByConnector = new LinkedHashMap<>();
        requested.forEach(
                connector -> checksByConnector.put(connector.name(), check(running, connector, roundTripTimeout)));
        return Future.all(List.copyOf(checksByConnector.values()))
                .compose(all -> MachineChecks.run(vertx, settings))
                .map(machine -> {
                    Map<String, List<DoctorCheck>> results = new LinkedHashMap<>();
                    checksByConnector.forEach((name, checks) -> results.put(name, checks.result()));
                    return new DoctorReport(
                            concat(
                                    machine,
                                    List.of(checkEngine(engineRestarts), checkConnectorList(requested, listError))),
                            results);
                });
    }

    private static Future<List<DoctorCheck>> check(
            RunningQuery running, ConnectorRegistry.Registration connector, Duration roundTripTimeout) {
        return running.callWithTimeout(connector, CONNECTION_TIMEOUT, connector.instance()::diagnose)
                .compose(connectivity -> DoctorCheck.allPass(connectivity)
                        ? running.callWithTimeout(
                                        connector,
                                        roundTripTimeout,
                                        context -> connector
                                                .fetchQueue()
                                                .run(
                                                        DOCTOR_TENANT,
                                                        context.cancellation(),
                                                        () -> DatasetChecks.run(connector.instance(), context)))
                                .otherwise(
                                        queued -> List.of(
                                                DoctorCheck.fail(
                                                        "round trip",
                                                        "Other fetches kept this check from starting. Use hd_query_log to see what they are waiting for.")))
                                .map(datasetChecks -> concat(connectivity, datasetChecks))
                        : Future.succeededFuture(connectivity));
    }

    /** The service kills the engine on purpose when a query overloads it, so only a crash is a warning. */
    private static DoctorCheck checkEngine(Map<String, Number> restarts) {
        long total = restarts.values().stream().mapToLong(Number::longValue).sum();
        String reasons = restarts.entrySet().stream()
                .filter(reason -> reason.getValue().longValue() > 0)
                .map(reason -> reason.getKey() + ": " + reason.getValue())
                .collect(joining(", ", " (", ")"));
        String detail = "The engine process started and passed its self-test. Restarts since then: " + total
                + (total == 0 ? "." : reasons + ".");
        return restarts.getOrDefault("crash", 0).longValue() == 0
                ? DoctorCheck.ok("engine", detail)
                : DoctorCheck.warn(
                        "engine",
                        detail
                                + " The log has the exit codes. If one is 137, check whether the system killed it for lack of memory.");
    }

    private static DoctorCheck checkConnectorList(
            List<ConnectorRegistry.Registration> connectors, Optional<String> problem) {
        if (problem.isPresent() || connectors.isEmpty()) {
            return DoctorCheck.fail(
                    "proxy list",
                    problem.orElse(
                            "The list has no Proxy that you may use. Add one to the file at PROXY_CONFIG_PATH, or check allow_groups."));
        }
        return DoctorCheck.ok(
                "proxy list",
                "The list is valid, with "
                        + connectors.stream()
                                .map(ConnectorRegistry.Registration::name)
                                .collect(joining(", ")) + ".");
    }

    private static List<DoctorCheck> concat(List<DoctorCheck> first, List<DoctorCheck> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
