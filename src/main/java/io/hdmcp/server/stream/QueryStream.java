package io.hdmcp.server.stream;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.engine.result.ExportFile;
import io.hdmcp.engine.result.RowLimits;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.export.Export;
import io.hdmcp.query.fetch.FullScanConsentRequired;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.QueryProgress;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.Requests;
import io.hdmcp.query.request.RowSpool;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.FairLimit;
import io.hdmcp.server.http.AccessHandler;
import io.hdmcp.server.http.EventStream;
import io.hdmcp.server.http.HttpEndpoint;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.ext.web.RoutingContext;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The event stream that answers one {@code POST /v1/query}, from the {@code accepted} event to {@code done} or
 * {@code error}. An instance is used only on one event loop.
 */
final class QueryStream {
    private static final List<String> FETCH_ARGUMENTS = List.of(
            "proxy_name",
            "sql_query",
            "last_seconds",
            "start_time",
            "end_time",
            "window_by",
            "query_qos",
            "max_rows",
            "format");
    private static final List<String> FOLLOW_UP_ARGUMENTS =
            List.of("fetch_id", "proxy_name", "sql_query", "max_rows", "format");
    private static final List<String> NAMED_QUERY_ARGUMENTS = List.of("named_query", "arguments", "max_rows", "format");
    private static final Duration CONSENT_TIMEOUT = Duration.ofMinutes(2);
    private static final int MAX_ROW_BYTES = 1 << 20;

    /** How long the client may take to read one batch of rows. */
    private static final Duration READER_TIMEOUT = Duration.ofMinutes(5);

    final String id;

    private final RoutingContext context;
    private final Vertx vertx;
    private final Caller caller;
    private final CoordinatorClient coordinator;
    private final NamedQueryRequests namedQueries;
    private final Path spoolFolder;
    private final FairLimit spoolBytes;
    private final EventStream events;
    private final Cancellation cancellation = new Cancellation();
    private @Nullable Promise<Void> consent;
    /**
     * While this is true, nothing is sent through {@link EventStream}. The socket's write queue may be full of rows,
     * and {@link EventStream} would treat the full queue as a stalled client and disconnect it.
     */
    private boolean sendingRows;

    QueryStream(
            String id,
            RoutingContext context,
            CoordinatorClient coordinator,
            NamedQueryRequests namedQueries,
            Path spoolFolder,
            FairLimit spoolBytes) {
        this.id = id;
        this.context = context;
        this.vertx = context.vertx();
        this.caller = AccessHandler.callerOf(context);
        this.coordinator = coordinator;
        this.namedQueries = namedQueries;
        this.spoolFolder = spoolFolder;
        this.spoolBytes = spoolBytes;
        this.events = new EventStream(context.request());
    }

    Future<?> run(JsonNode values) {
        context.response()
                .closeHandler(closed -> cancellation.cancel(new Failure(CANCELLED, "The client disconnected.")));
        send("accepted", Json.object().put("query_id", id));
        return Future.succeededFuture()
                .compose(begun -> {
                    Arguments arguments = new Arguments(values, argumentNamesFor(values));
                    return arguments
                            .choice("format", ExportFile.Format.class)
                            .map(format -> sendExport(arguments, new Export(format)))
                            .orElseGet(() -> sendRows(arguments));
                })
                .onFailure(this::fail)
                .andThen(ended -> context.response().end());
    }

    private static List<String> argumentNamesFor(JsonNode values) {
        if (values.hasNonNull("fetch_id")) {
            return FOLLOW_UP_ARGUMENTS;
        }
        return values.hasNonNull("named_query") ? NAMED_QUERY_ARGUMENTS : FETCH_ARGUMENTS;
    }

    private Future<Void> sendExport(Arguments arguments, Export export) {
        return execute(arguments, export).compose(answer -> {
            send("done", export.toJson(answer, "/v1"));
            return Future.succeededFuture();
        });
    }

    private Future<Void> sendRows(Arguments arguments) {
        RowSpool spool = newSpool(arguments);
        return execute(arguments, spool)
                .compose(answer -> cancellation.race(sendResult(answer, spool)))
                .eventually(() -> vertx.executeBlocking(
                        () -> {
                            spool.close();
                            return null;
                        },
                        false));
    }

    private RowSpool newSpool(Arguments arguments) {
        long maxRows = arguments
                .integer("max_rows", 1, Long.MAX_VALUE, "a whole number, 1 or more")
                .orElse(RowLimits.NONE);
        Failure displaced = new Failure(
                BUSY,
                "This result held more than your share of the disk space (HD_MCP_SPILL), which other callers now need. Select less, or try again later.");
        Context owner = vertx.getOrCreateContext();
        // Each anonymous stream is its own tenant. Otherwise one unread stream could hold the disk space of them all.
        FairLimit.Lease disk = spoolBytes.newLease(
                caller.isAnonymousWithoutSession() ? id : caller.tenant(),
                () -> owner.runOnContext(now -> cancel(displaced)));
        return new RowSpool(spoolFolder, disk, new RowLimits(maxRows, RowLimits.NONE, MAX_ROW_BYTES));
    }

    /** Sends the complete event stream for a query that cannot start: {@code accepted}, then {@code error}. */
    static void sendFailedStream(RoutingContext context, String id, Throwable cause) {
        EventStream events = new EventStream(context.request());
        events.send("accepted", Json.object().put("query_id", id).toString());
        events.send("error", json(Failure.from(cause)).toString());
        events.end();
    }

    void cancel(Failure reason) {
        cancellation.cancel(reason);
    }

    private void fail(Throwable cause) {
        Failure failure = Failure.from(cause);
        if (sendingRows) {
            HttpEndpoint.abortConnection(context.request());
        } else {
            send("error", json(failure));
        }
    }

    static ObjectNode json(Failure failure) {
        return Json.object().put("code", failure.code().name()).put("message", failure.getMessage());
    }

    private Future<QueryResult> execute(Arguments arguments, RowSink rows) {
        String fetchId = arguments.text("fetch_id");
        if (fetchId != null) {
            return coordinator.stream(
                    id,
                    new Requests.FollowUp(
                            caller, arguments.text("proxy_name"), fetchId, false, CallerSql.from(arguments), rows),
                    cancellation,
                    this::sendProgress);
        }
        Function<Requests.FullScanConsent, Future<QueryResult>> fetch =
                given -> coordinator.stream(id, fetchRequest(arguments, given, rows), cancellation, this::sendProgress);
        return fetch.apply(Requests.FullScanConsent.ALWAYS_ASK)
                .recover(cause -> cause instanceof FullScanConsentRequired scan
                        ? awaitConsent(scan).compose(yes -> fetch.apply(Requests.FullScanConsent.GIVEN))
                        : Future.failedFuture(cause));
    }

    private Requests.Execute fetchRequest(Arguments arguments, Requests.FullScanConsent given, RowSink rows) {
        String name = arguments.text("named_query");
        return name != null
                ? namedQueries.of(caller, name, arguments.json("arguments"), given, rows)
                : Requests.Execute.from(
                        caller, arguments.text("proxy_name"), CallerSql.from(arguments), arguments, given, rows);
    }

    private void sendProgress(QueryProgress progress) {
        if (!cancellation.isCancelled() && !sendingRows) {
            send(
                    "progress",
                    Json.object()
                            .put("phase", progress.phase().label())
                            .put("records", progress.records())
                            .put(
                                    "estimated_records",
                                    progress.estimatedRecords() == 0 ? null : progress.estimatedRecords()));
        }
    }

    private Future<Void> awaitConsent(FullScanConsentRequired scan) {
        Promise<Void> asked = Promise.promise();
        consent = asked;
        send(
                "full_scan",
                Json.object()
                        .put("query_id", id)
                        .put("batches", scan.batches)
                        .put("records", scan.records)
                        .put("bytes", scan.bytes));
        long timer = vertx.setTimer(
                CONSENT_TIMEOUT.toMillis(),
                late -> asked.tryFail(new Failure(
                        CANCELLED,
                        "Nobody agreed to the full scan within " + CONSENT_TIMEOUT.toMinutes()
                                + " minutes. Run it again, or give a window.")));
        return cancellation.race(asked.future()).andThen(ended -> vertx.cancelTimer(timer));
    }

    /**
     * Delivers the answer to the full scan question. Returns whether this query was waiting for that caller's answer.
     */
    boolean submitConsent(Caller from, boolean proceed) {
        return consent != null
                && from.hasSameIdentityAs(caller)
                && (proceed
                        ? consent.tryComplete()
                        : consent.tryFail(new Failure(CANCELLED, "The full scan was declined. Give a window.")));
    }

    private Future<Void> sendResult(QueryResult answer, RowSpool spool) {
        send("columns", Json.object().set("columns", answer.columnsJson()));
        sendingRows = true;
        Promise<Void> sent = Promise.promise();
        sendBatch(spool, 0, sent);
        return sent.future().onSuccess(all -> {
            sendingRows = false;
            long total = answer.summary().totalRows();
            boolean truncated = spool.rowCount() < total;
            send(
                    "done",
                    answer.summaryJson(
                            spool.rowCount(),
                            truncated,
                            truncated
                                    ? List.of("Only the first " + spool.rowCount() + " of " + total
                                            + " rows were sent (max_rows).")
                                    : List.of()));
        });
    }

    /**
     * Sends the batches from {@code index} onwards. Each batch is read only after the previous one has been written to
     * the socket, so memory use stays constant however slowly the client reads.
     */
    private void sendBatch(RowSpool spool, int index, Promise<Void> sent) {
        vertx.executeBlocking(() -> spool.batch(index), false)
                .onFailure(sent::fail)
                .onSuccess(rows -> {
                    if (rows.length == 0) {
                        sent.complete();
                        return;
                    }
                    context.response()
                            .write(Buffer.buffer("event: rows\ndata: {\"rows\":[")
                                    .appendBytes(rows)
                                    .appendString("]}\n\n"))
                            .timeout(READER_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                            .onSuccess(taken -> sendBatch(spool, index + 1, sent))
                            .onFailure(gone -> sent.fail(new Failure(CANCELLED, "The client stopped reading.")));
                });
    }

    void keepAlive() {
        if (!sendingRows) {
            events.keepAlive();
        }
    }

    private void send(String event, ObjectNode data) {
        events.send(event, new String(Json.bytes(data), UTF_8));
    }
}
