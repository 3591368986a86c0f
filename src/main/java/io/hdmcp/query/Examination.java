package io.hdmcp.query;

import static java.util.stream.Collectors.joining;

import io.hdmcp.config.Settings;
import io.hdmcp.doctor.Diagnosis;
import io.hdmcp.doctor.MachineChecks;
import io.hdmcp.doctor.StoreChecks;
import io.hdmcp.failure.Check;
import io.hdmcp.schedule.Share;
import io.hdmcp.source.Errand;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Runs the doctor's checks, those of each Proxy beside the others'. */
final class Examination {
    /** Past both patiences, so that there is always a report. */
    static final RunningQuery.Deadline DEADLINE =
            new RunningQuery.Deadline(Duration.ofSeconds(50), "the doctor's limit", false);

    private static final Duration PATIENCE = Duration.ofSeconds(7);
    private static final Duration MOST_TRIP_PATIENCE = Duration.ofSeconds(35);
    /** A party of its own, or a caller whose fetches are stuck could not find out why. */
    private static final Share DOCTORS = new Share("doctors", Errand.DEFAULT_QOS);

    private Examination() {}

    static Future<Diagnosis> run(
            Vertx vertx,
            Settings settings,
            RunningQuery running,
            List<Proxies.Proxy> asked,
            Optional<String> listProblem) {
        running.enter(Phase.FETCHING, "checking the Proxies");
        // Past the stall timeout, whose message is the more telling.
        Duration tripPatience =
                Collections.min(List.of(settings.dataReturn().stallTimeout().plus(PATIENCE), MOST_TRIP_PATIENCE));
        Map<String, Future<List<Check>>> proxies = new LinkedHashMap<>();
        asked.forEach(proxy -> proxies.put(proxy.name(), check(running, proxy, tripPatience)));
        return Future.all(List.copyOf(proxies.values()))
                .compose(all -> MachineChecks.run(vertx, settings))
                .map(machine -> {
                    Map<String, List<Check>> results = new LinkedHashMap<>();
                    proxies.forEach((name, checks) -> results.put(name, checks.result()));
                    return new Diagnosis(joined(machine, List.of(proxyList(asked, listProblem))), results);
                });
    }

    private static Future<List<Check>> check(RunningQuery running, Proxies.Proxy proxy, Duration tripPatience) {
        return running.briefly(proxy, PATIENCE, proxy.source()::diagnose)
                .compose(way -> Check.allPass(way)
                        ? running.briefly(
                                        proxy,
                                        tripPatience,
                                        errand -> proxy.turns()
                                                .run(
                                                        DOCTORS,
                                                        errand.cancellation(),
                                                        () -> StoreChecks.run(proxy.source(), errand)))
                                .otherwise(
                                        queued -> List.of(
                                                Check.fail(
                                                        "round trip",
                                                        "Other fetches kept it from starting. See what they wait for with hd_query_log.")))
                                .map(store -> joined(way, store))
                        : Future.succeededFuture(way));
    }

    private static Check proxyList(List<Proxies.Proxy> proxies, Optional<String> problem) {
        if (problem.isPresent() || proxies.isEmpty()) {
            return Check.fail(
                    "proxy list",
                    problem.orElse(
                            "It has no Proxy for you. Add one to the file at PROXY_CONFIG_PATH, or check allow_groups."));
        }
        return Check.ok(
                "proxy list",
                "It is valid, with " + proxies.stream().map(Proxies.Proxy::name).collect(joining(", ")) + ".");
    }

    private static List<Check> joined(List<Check> first, List<Check> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
