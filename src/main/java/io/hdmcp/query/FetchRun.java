package io.hdmcp.query;

import static io.hdmcp.failure.Code.REFUSED;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.config.ProxyConfig;
import io.hdmcp.engine.Engine;
import io.hdmcp.engine.EnginePlan;
import io.hdmcp.engine.Tables;
import io.hdmcp.engine.Workspace;
import io.hdmcp.failure.Failure;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** One query that starts at a Proxy: it is planned, and then fetched and evaluated, or explained. */
final class FetchRun {
    private final RunningQuery running;
    private final Requests.Execute request;
    private final Proxies.Proxy proxy;
    private final HeldFetches held;
    private final HeldFetches.Slot slot;
    private final long wholeWindowRecords;
    private final List<String> notes = new ArrayList<>();

    private boolean awaitsConsent;

    private record Loaded(Plan plan, Fetch fetch) {}

    FetchRun(
            RunningQuery running,
            Requests.Execute request,
            Proxies.Proxy proxy,
            HeldFetches held,
            Engine engine,
            long wholeWindowRecords) {
        this.running = running;
        this.request = request;
        this.proxy = proxy;
        this.held = held;
        this.slot = held.open(engine.newWorkspace(), request.caller(), running.cancellation());
        this.wholeWindowRecords = wholeWindowRecords;
    }

    /** Whether it may end in a question for an assistant's person. */
    boolean mayAsk() {
        return request.window().isFullScan()
                && request.consent() == Requests.Consent.OBTAINABLE
                && proxy.config().fullScan() == ProxyConfig.FullScan.ASK;
    }

    Future<Answer> answer() {
        return owningSlot(() -> fetch().compose(loaded -> inEngine(
                        tables -> tables.evaluate(loaded.plan().statement(), request.rows()))
                .map(result -> keep(loaded.fetch()).answer(running, result, notes))));
    }

    /** Selects nothing. */
    Future<ObjectNode> explain() {
        return owningSlot(() -> planning()
                .then(() -> {}, Future::succeededFuture)
                .compose(plan -> inEngine(tables -> {
                    Explanation explanation = explanation(plan, tables);
                    return explanation.json(tables.explain(plan.statement().sql(), plan.datasets()), plan.notes());
                })));
    }

    Future<ObjectNode> analyze() {
        return owningSlot(() -> fetch().compose(loaded -> {
            long fetchMillis = running.elapsedMillis();
            return inEngine(tables -> {
                        EnginePlan measured =
                                tables.analyze(loaded.plan().statement().sql());
                        long evaluateMillis = running.elapsedMillis() - fetchMillis;
                        // A query that the engine answers from its statistics has no measured operators.
                        return explanation(loaded.plan(), tables)
                                .measured(loaded.fetch(), fetchMillis, evaluateMillis)
                                .json(
                                        measured.lines().isEmpty()
                                                ? tables.explain(
                                                        loaded.plan()
                                                                .statement()
                                                                .sql(),
                                                        loaded.plan().datasets())
                                                : measured,
                                        notes);
                    })
                    .onSuccess(explained -> keep(loaded.fetch()));
        }));
    }

    private Explanation explanation(Plan plan, Tables tables) {
        return new Explanation(
                plan, plan.statement().needs(tables.parser(), plan.datasets()), wholeWindowRecords, running.now);
    }

    private <T> Future<T> owningSlot(Supplier<Future<T>> work) {
        return Future.succeededFuture()
                .compose(begun -> work.get())
                // Stops the chunks that are still queued behind the one that failed.
                .recover(cause -> {
                    Failure failure = Failure.from(cause, running.id);
                    running.cancellation().cancel(failure);
                    return Future.failedFuture(failure);
                })
                .andThen(ended -> held.release(slot, running.cancellation()));
    }

    private Planning planning() {
        return new Planning(running, request, proxy, slot.workspace, wholeWindowRecords);
    }

    private Future<Loaded> fetch() {
        return planning()
                .then(this::checkFullScan, this::load)
                .compose(loaded -> new CoverageNotes(
                                running, proxy, loaded.plan().window())
                        .of(loaded.fetch().tables())
                        .map(coverage -> {
                            notes.addAll(coverage);
                            CoverageNotes.ofClock(
                                            loaded.plan().statement(),
                                            loaded.plan().datasets(),
                                            loaded.plan().window(),
                                            running.now)
                                    .ifPresent(notes::add);
                            running.enter(Phase.EVALUATING, "evaluating the SQL");
                            return loaded;
                        }));
    }

    private Future<Loaded> load(Plan plan) {
        if (awaitsConsent) {
            throw new FullScanQuestion(proxy.name(), plan);
        }
        notes.addAll(plan.notes());
        running.timeline.expect(plan.estimatedRecords());
        running.enter(Phase.FETCHING, "fetching records from Proxy '" + proxy.name() + "'");
        return new Loader(held, slot, running, plan)
                .load(notes)
                .map(tables -> new Loaded(
                        plan,
                        new Fetch(
                                slot.id, request.caller(), proxy, slot.workspace, plan.window(), running.now, tables)));
    }

    private void checkFullScan() {
        ProxyConfig.FullScan policy = proxy.config().fullScan();
        boolean mustAsk = policy == ProxyConfig.FullScan.ASK;
        Requests.Consent consent = request.consent();
        if (policy == ProxyConfig.FullScan.REFUSE || (mustAsk && consent == Requests.Consent.UNOBTAINABLE)) {
            String rule = mustAsk ? "allows only if a person agrees, and nobody can be asked here" : "refuses";
            throw new Failure(
                    REFUSED,
                    "With no start this is a full scan, which Proxy '" + proxy.name() + "' " + rule
                            + " (full_scan in proxies.yaml; acknowledge would allow it). Pass last_seconds or start_time.");
        }
        awaitsConsent = consent == Requests.Consent.EXPECTED || (mustAsk && consent == Requests.Consent.OBTAINABLE);
        notes.add("No start was given, so this was a full scan, "
                + (consent == Requests.Consent.GIVEN
                        ? "which the person agreed to."
                        : "acknowledged on your behalf. A window costs less."));
    }

    private Fetch keep(Fetch fetch) {
        held.keep(slot, fetch);
        return fetch;
    }

    private <T> Future<T> inEngine(Workspace.Job<T> job) {
        return running.inEngine(slot.workspace, job);
    }
}
