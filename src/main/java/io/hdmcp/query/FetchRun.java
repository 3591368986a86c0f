package io.hdmcp.query;

import static io.hdmcp.failure.Code.INVALID_SQL;
import static io.hdmcp.failure.Code.REFUSED;

import io.hdmcp.config.ProxyConfig;
import io.hdmcp.engine.Engine;
import io.hdmcp.engine.Workspace;
import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Window;
import io.hdmcp.sql.GuardedQuery;
import io.vertx.core.Future;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/** The steps of one {@code execute_hd_query}. Whatever can be refused is refused before a record moves. */
final class FetchRun {
    private final RunningQuery running;
    private final Requests.Execute request;
    private final Proxies.Proxy proxy;
    private final HeldFetches held;
    private final HeldFetches.Slot slot;
    private final List<String> notes = new ArrayList<>();

    private Window window;
    private List<Answer.Fetched> fetched = List.of();

    private FetchRun(
            RunningQuery running,
            Requests.Execute request,
            Proxies.Proxy proxy,
            Window window,
            HeldFetches held,
            Engine engine) {
        this.running = running;
        this.request = request;
        this.proxy = proxy;
        this.window = window;
        this.held = held;
        this.slot = held.open(engine.newWorkspace());
    }

    static Future<Answer> start(
            RunningQuery running, Requests.Execute request, Proxies.Proxy proxy, HeldFetches held, Engine engine) {
        return new FetchRun(running, request, proxy, request.window().resolve(running.now), held, engine).run();
    }

    private Future<Answer> run() {
        if (request.window().endsAfter(running.now)) {
            notes.add("end_time was in the future, so the window ends now.");
        }
        return inEngine(tables -> GuardedQuery.parse(request.sql(), tables.parser()))
                .compose(query -> query.tables().isEmpty() ? prepare(query, List.of()) : fetchInTurn(query))
                .compose(sql -> new CoverageNotes(running, proxy, window)
                        .of(fetched)
                        .onSuccess(notes::addAll)
                        .map(sql))
                .compose(this::evaluate)
                // Stops the chunks that are still queued behind the one that failed.
                .recover(cause -> {
                    Failure failure = Failure.from(cause);
                    running.cancellation().cancel(failure);
                    return Future.failedFuture(failure);
                })
                .andThen(ended -> held.release(slot));
    }

    /** Gives the SQL to run. */
    private Future<String> fetchInTurn(GuardedQuery query) {
        if (window.isFullScan()) {
            acknowledgeFullScan();
        }
        running.enter("waiting behind other fetches from Proxy '" + proxy.name() + "'");
        return proxy.turns().take(running.cancellation(), () -> {
            running.enter("waiting for Proxy '" + proxy.name() + "'");
            return proxy.source().catalog(running.errand).compose(catalog -> {
                List<Dataset> datasets = TableNames.inCatalog(query, catalog, proxy.name());
                widenFor(datasets);
                return prepare(query, datasets).compose(sql -> load(datasets).map(sql));
            });
        });
    }

    private void acknowledgeFullScan() {
        ProxyConfig.FullScan policy = proxy.config().fullScan();
        if (policy != ProxyConfig.FullScan.ACKNOWLEDGE) {
            throw new Failure(
                    REFUSED,
                    "With no start this is a full scan, which Proxy '" + proxy.name() + "' "
                            + (policy == ProxyConfig.FullScan.ASK
                                    ? "allows only if a person agrees, and nobody can be asked here"
                                    : "refuses")
                            + " (full_scan in proxies.yaml). Pass last_seconds or start_time.");
        }
        notes.add("No start was given, so this was a full scan, acknowledged on your behalf. A window costs less.");
    }

    /** One window for all the datasets, so that a join compares like with like. */
    private void widenFor(List<Dataset> datasets) {
        BigInteger common = datasets.stream()
                .filter(Dataset::needsWholeBatches)
                .map(dataset -> BigInteger.valueOf(dataset.batchSeconds()))
                .reduce(BigInteger.ONE, (a, b) -> a.multiply(b).divide(a.gcd(b)));
        if (common.bitLength() > Integer.SIZE) {
            throw new Failure(INVALID_SQL, "These datasets' batches share no window. Query them one at a time.");
        }
        Window widened = window.widenedTo(common.longValue());
        if (!widened.equals(window)) {
            notes.add("A dataset here has no time in its records, so the window was widened to whole batches: "
                    + widened + ".");
            window = widened;
        }
    }

    /** Binds against empty tables, so that a wrong column costs no transfer. */
    private Future<String> prepare(GuardedQuery query, List<Dataset> datasets) {
        return inEngine(tables -> {
            for (Dataset dataset : datasets) {
                tables.create(dataset);
            }
            return query.executable(tables.parser(), datasets);
        });
    }

    private Future<Void> load(List<Dataset> datasets) {
        Loader loader = new Loader(held, slot, running.cancellation(), window);
        Future<?> listed = Future.succeededFuture();
        for (Dataset dataset : datasets) {
            listed = listed.compose(previous -> proxy.source().select(running.errand, dataset, window))
                    .onSuccess(selection -> loader.add(dataset, selection));
        }
        return listed.compose(all -> {
                    running.enter("fetching records from Proxy '" + proxy.name() + "'");
                    return loader.load(notes);
                })
                .onSuccess(tables -> fetched = tables)
                .mapEmpty();
    }

    private Future<Answer> evaluate(String sql) {
        running.enter("evaluating the SQL");
        return inEngine(tables -> tables.evaluate(sql, request.rows())).map(result -> {
            Fetch fetch = new Fetch(slot.id, request.caller(), proxy, slot.workspace, window, fetched);
            held.keep(slot, fetch);
            return running.answer(result, fetch, notes);
        });
    }

    private <T> Future<T> inEngine(Workspace.Job<T> job) {
        return slot.workspace.run(running.cancellation(), job);
    }
}
