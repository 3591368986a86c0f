package io.hdmcp.connector.hd;

import static io.hdmcp.model.error.ErrorCode.UPSTREAM;

import io.hdmcp.connector.FetchObserver;
import io.hdmcp.connector.hd.receiver.DataReturnReceiver;
import io.hdmcp.connector.hd.receiver.StreamStatistics;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.error.Failure;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;

/** Reports one select's progress to the query's observer, and unregisters the select from the receiver at the end. */
final class SelectMonitor {
    private static final long REPORT_INTERVAL_MILLIS = 200;

    private final SelectRunner.SelectRoute route;
    private final FetchObserver observer;
    private final Dataset dataset;
    private final String streamNameSuffix;
    private final long earlierRecords;
    private final DataReturnReceiver.SelectHandle handle;
    private final String timeoutAdvice;
    private final Future<Void> started;
    private final long reportTimer;

    private Future<Void> replied = Future.succeededFuture();
    private Runnable endWait = () -> {};

    /** @param number the position of this select among the dataset's selects, starting at 1 */
    SelectMonitor(
            SelectRunner.SelectRoute route,
            Dataset dataset,
            int number,
            long earlierRecords,
            DataReturnReceiver.SelectHandle handle,
            String returnAddress) {
        this.route = route;
        this.observer = route.context().observer();
        this.dataset = dataset;
        this.streamNameSuffix = " of '" + dataset.name() + "'" + (number == 1 ? "" : ", select " + number);
        this.earlierRecords = earlierRecords;
        this.handle = handle;
        this.timeoutAdvice = "Nothing came back, so have the operator check that the Storage Nodes can reach "
                + returnAddress + " (FERMIHDI_DATA_RETURN_HOST).";
        this.started = route.bus().request(DataReturnReceiver.AWAIT_FIRST_STREAM, handle);
        this.reportTimer = route.vertx()
                .setPeriodic(
                        REPORT_INTERVAL_MILLIS,
                        timer -> route.bus()
                                .request(DataReturnReceiver.REPORT, handle)
                                .onSuccess(this::report));
    }

    /** Starts timing the wait for the Proxy's reply. Time during which frames are arriving does not count. */
    void begin(Future<Void> reply) {
        replied = reply;
        observer.setTimeoutAdvice(timeoutAdvice);
        waitForReply();
        reply.onComplete(ended -> endWait.run());
        started.onSuccess(first -> {
            observer.setTimeoutAdvice("");
            endWait.run();
        });
    }

    private void waitForReply() {
        endWait.run();
        endWait = observer.beginWait(route.proxy().name() + " answering the select");
    }

    private void report(StreamStatistics.Report report) {
        observer.onRecords(
                dataset,
                earlierRecords + report.records(),
                report.streams().stream()
                        .map(stream -> new FetchObserver.StreamStatus(
                                stream.name() + streamNameSuffix,
                                stream.peer(),
                                stream.records(),
                                stream.complete(),
                                stream.silentNanos()))
                        .toList());
        if (!replied.isComplete() && report.streams().stream().allMatch(FetchObserver.StreamStatus::complete)) {
            waitForReply();
        }
    }

    /**
     * Unregisters the select and returns its outcome. If the Proxy failed before any stream started, the error also
     * names the return address, because the Storage Nodes may be unable to reach it.
     */
    Future<Void> finish(AsyncResult<Void> outcome) {
        route.vertx().cancelTimer(reportTimer);
        return route.bus()
                .request(DataReturnReceiver.UNREGISTER, handle)
                .onSuccess(this::report)
                .transform(unregistered -> {
                    endWait.run();
                    observer.setTimeoutAdvice("");
                    if (outcome.cause() instanceof Failure failure
                            && failure.code() == UPSTREAM
                            && !started.succeeded()) {
                        return Future.failedFuture(new Failure(UPSTREAM, failure.getMessage() + " " + timeoutAdvice));
                    }
                    return outcome.succeeded() ? Future.succeededFuture() : Future.failedFuture(outcome.cause());
                });
    }
}
