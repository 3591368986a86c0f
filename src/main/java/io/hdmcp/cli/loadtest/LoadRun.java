package io.hdmcp.cli.loadtest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.PoolOptions;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One run of a scenario against an MCP URL. */
public final class LoadRun extends VerticleBase {
    /** The most clients that run their setup at once, so that the setup itself does not overload the server. */
    private static final int CONCURRENT_SETUPS = 16;

    /** At a fixed rate, a call is not sent while this many calls are unanswered, and counts as an error. */
    private static final int MAX_UNANSWERED = 10_000;

    private final Scenario scenario;
    private final URI url;
    private final Map<String, String> headers;
    private final Consumer<String> progress;
    private final LoadReport report;
    private final List<Client> clients = new ArrayList<>();
    private final Promise<LoadReport> outcome = Promise.promise();
    private HttpClientAgent http;
    private int openedClients;
    private long calls;
    private int unanswered;
    private long measureFromNanos;
    private long endNanos;
    private boolean stopped;

    private final class Client {
        final McpConnection connection = new McpConnection(http, url, scenario.transport(), headers);
        final Map<String, JsonNode> variables =
                new HashMap<>(Map.of("client", JsonNodeFactory.instance.numberNode(openedClients++)));
        int nextStep;
        private Future<?> saving = Future.succeededFuture();

        /**
         * Sends a step. At a fixed rate a client's calls may overlap, but each waits for any earlier step that saves
         * variables.
         */
        Future<?> perform(ScenarioStep step) {
            Future<?> performed = saving.transform(saved -> send(step));
            if (!step.saved().isEmpty()) {
                saving = performed;
            }
            return performed;
        }

        private Future<?> send(ScenarioStep step) {
            Map<String, JsonNode> seen = new HashMap<>(variables);
            seen.put("n", JsonNodeFactory.instance.numberNode(++calls));
            return connection.call(step.method(), step.paramsWith(seen)).map(response -> {
                step.check(response, seen);
                step.saved().fieldNames().forEachRemaining(name -> variables.put(name, requireNonNull(seen.get(name))));
                return response;
            });
        }
    }

    /** {@code progress} receives a status line every second. */
    public LoadRun(Scenario scenario, URI url, Map<String, String> headers, Consumer<String> progress) {
        this.scenario = scenario;
        this.url = url.getPath().isEmpty() ? url.resolve("/") : url;
        this.headers = headers;
        this.progress = progress;
        this.report = new LoadReport(scenario);
    }

    /** Returns the report once the run has ended. The future never fails, because errors are part of the report. */
    public Future<LoadReport> outcome() {
        return outcome.future();
    }

    @Override
    public Future<?> start() {
        int connections = 2 * scenario.clients() + (scenario.rate() == 0 ? 0 : MAX_UNANSWERED);
        http = vertx.createHttpClient(new HttpClientOptions(), new PoolOptions().setHttp1MaxSize(connections));
        long progressTimer = vertx.setPeriodic(1000, timer -> progress.accept(status()));
        outcome.future().onComplete(ended -> vertx.cancelTimer(progressTimer));
        Future.join(IntStream.range(0, CONCURRENT_SETUPS)
                        .mapToObj(slot -> {
                            Promise<Void> done = Promise.promise();
                            openNext(done);
                            return done.future();
                        })
                        .toList())
                .onComplete(all -> begin());
        return Future.succeededFuture();
    }

    private String status() {
        if (endNanos == 0) {
            return clients.size() + " of " + scenario.clients() + " clients are ready";
        }
        long seconds = (System.nanoTime() - measureFromNanos) / 1_000_000_000;
        return (System.nanoTime() < measureFromNanos
                        ? "Warming up"
                        : seconds + " s: " + report.answered() + " answered")
                + ", " + report.errorCount() + " errors";
    }

    private void openNext(Promise<Void> done) {
        if (openedClients == scenario.clients() || report.errorCount() > 0) {
            done.complete();
            return;
        }
        Client client = new Client();
        Future<?> ready = client.connection.open();
        for (ScenarioStep step : scenario.setup()) {
            ready = ready.compose(previous -> client.perform(step));
        }
        ready.onFailure(cause -> report.recordFailure(CallFailure.from(cause))).onComplete(ended -> {
            clients.add(client);
            context.runOnContext(later -> openNext(done));
        });
    }

    private void begin() {
        long now = System.nanoTime();
        measureFromNanos = now + scenario.warmup().toNanos();
        endNanos = measureFromNanos + scenario.duration().toNanos();
        if (report.errorCount() > 0) {
            finish();
        } else if (scenario.rate() == 0) {
            clients.forEach(client -> call(client, now));
        } else {
            sendAtFixedRate(now, 0);
        }
    }

    /** A call is timed from when it was due, so that a stall shows in every call that it delayed. */
    private void sendAtFixedRate(long startNanos, long sent) {
        long next = sent;
        for (long due = dueAt(startNanos, next);
                due <= System.nanoTime() && due < endNanos;
                due = dueAt(startNanos, ++next)) {
            if (unanswered < MAX_UNANSWERED) {
                call(clients.get((int) (next % clients.size())), due);
            } else {
                report.recordFailure(new CallFailure("NOT_SENT", MAX_UNANSWERED + " calls were unanswered."));
            }
        }
        long sentSoFar = next;
        if (dueAt(startNanos, next) < endNanos) {
            vertx.setTimer(1, timer -> sendAtFixedRate(startNanos, sentSoFar));
        } else {
            stopped = true;
            finishIfIdle();
        }
    }

    private long dueAt(long startNanos, long call) {
        return startNanos + (long) (call * 1e9 / scenario.rate());
    }

    private void call(Client client, long dueNanos) {
        unanswered++;
        ScenarioStep step = scenario.steps().get(client.nextStep);
        client.nextStep = (client.nextStep + 1) % scenario.steps().size();
        client.perform(step).onComplete(ended -> {
            long now = System.nanoTime();
            unanswered--;
            if (ended.failed()) {
                report.recordFailure(CallFailure.from(ended.cause()));
            } else if (dueNanos >= measureFromNanos) {
                report.recordSuccess(now - dueNanos);
            }
            if (scenario.rate() == 0 && now < endNanos) {
                call(client, now);
            } else {
                stopped |= scenario.rate() == 0;
                finishIfIdle();
            }
        });
    }

    private void finishIfIdle() {
        if (stopped && unanswered == 0) {
            report.setElapsed(Math.max(System.nanoTime(), endNanos) - measureFromNanos);
            finish();
        }
    }

    private void finish() {
        Future.join(clients.stream().map(client -> client.connection.close()).toList())
                .onComplete(closed -> outcome.tryComplete(report));
    }
}
