package io.hdmcp.hd;

import static io.hdmcp.failure.Code.UPSTREAM;

import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Dataset;
import io.hdmcp.source.Trace;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;

/** Tells a query's trace how one select is going, and has the receiver forget it at the end. */
final class SelectWatch {
    private static final long REPORT_EVERY_MILLIS = 200;

    private final Selects.Route route;
    private final Trace trace;
    private final Dataset dataset;
    private final String suffix;
    private final long earlierRecords;
    private final Receiver.Ticket ticket;
    private final String advice;
    private final Future<Void> started;
    private final long ticker;

    private Future<Void> replied = Future.succeededFuture();
    private Runnable endWait = () -> {};

    /** @param number of this select among the dataset's, from 1 */
    SelectWatch(
            Selects.Route route,
            Dataset dataset,
            int number,
            long earlierRecords,
            Receiver.Ticket ticket,
            String returnAddress) {
        this.route = route;
        this.trace = route.errand().trace();
        this.dataset = dataset;
        this.suffix = " of '" + dataset.name() + "'" + (number == 1 ? "" : ", select " + number);
        this.earlierRecords = earlierRecords;
        this.ticket = ticket;
        this.advice = "Nothing came back, so have the operator check that the Storage Nodes can reach " + returnAddress
                + " (FERMIHDI_DATA_RETURN_HOST).";
        this.started = route.bus().request(Receiver.STARTED, ticket);
        this.ticker = route.vertx()
                .setPeriodic(
                        REPORT_EVERY_MILLIS,
                        timer -> route.bus().request(Receiver.REPORT, ticket).onSuccess(this::report));
    }

    /** While frames are coming, a reply that has not is no stall. */
    void begin(Future<Void> reply) {
        replied = reply;
        trace.advise(advice);
        waitForReply();
        reply.onComplete(ended -> endWait.run());
        started.onSuccess(first -> {
            trace.advise("");
            endWait.run();
        });
    }

    private void waitForReply() {
        endWait.run();
        endWait = trace.waitFor(route.proxy().name() + " answering the select");
    }

    private void report(StreamMeter.Report report) {
        trace.received(
                dataset,
                earlierRecords + report.records(),
                report.streams().stream()
                        .map(stream -> new Trace.Stream(
                                stream.name() + suffix,
                                stream.peer(),
                                stream.records(),
                                stream.complete(),
                                stream.silentNanos()))
                        .toList());
        if (!replied.isComplete() && report.streams().stream().allMatch(Trace.Stream::complete)) {
            waitForReply();
        }
    }

    /** Gives the select's outcome, with the return address named if a failure may be down to that. */
    Future<Void> finish(AsyncResult<Void> outcome) {
        route.vertx().cancelTimer(ticker);
        return route.bus()
                .request(Receiver.FORGET, ticket)
                .onSuccess(this::report)
                .transform(forgotten -> {
                    endWait.run();
                    trace.advise("");
                    if (outcome.cause() instanceof Failure failure
                            && failure.code() == UPSTREAM
                            && !started.succeeded()) {
                        return Future.failedFuture(new Failure(UPSTREAM, failure.getMessage() + " " + advice));
                    }
                    return outcome.succeeded() ? Future.succeededFuture() : Future.failedFuture(outcome.cause());
                });
    }
}
