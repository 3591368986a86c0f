package io.hdmcp.query.history;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.REFUSED;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.run.QueryTimeline;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.Timers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A query's entry in the history, which its owner can look up while the query runs and afterwards. Only the
 * coordinator's event loop may use this class.
 */
public final class LoggedQuery {
    private static final int SQL_CHARACTERS_KEPT = 4000;
    private static final int SQL_CHARACTERS_LISTED = 200;
    private static final int MAX_WAITERS = 100;

    final String id;
    final Caller owner;
    long endedNanos;

    /** Whether the query runs in the background. No call waits for such a query, so its result is kept here. */
    boolean isInBackground;

    /** The size of the kept result if it includes a chart's rows, and otherwise 0. */
    int largeResultBytes;

    private final Kind kind;

    private final String sql;
    private final @Nullable String queryName;
    private final long startedAt;
    private final Timers timers;
    private final QueryTimeline timeline;
    private final Cancellation cancellation;
    private final Set<Promise<Void>> waiters = new HashSet<>();
    private boolean ended;
    private boolean isCollected;
    private @Nullable Failure failure;
    private @Nullable ObjectNode result;

    public enum Kind {
        FETCH,
        FOLLOW_UP,
        EXPLAIN,
        EXPORT,
        BACKGROUND,
        DEFINE,
        /** A doctor run has an audit line, but no SQL and no entry in the history. */
        DOCTOR;

        String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    LoggedQuery(RunningQuery query, Kind kind, CallerSql statement) {
        this.id = query.id;
        this.owner = query.context.caller();
        this.kind = kind;
        this.isInBackground = kind == Kind.BACKGROUND;
        this.sql = truncate(statement.sql(), SQL_CHARACTERS_KEPT);
        this.queryName = statement.name();
        this.startedAt = query.now;
        this.timers = query.context.timers();
        this.timeline = query.timeline;
        this.cancellation = query.cancellation();
    }

    private static String truncate(String text, int characters) {
        return text.length() <= characters
                ? text
                : text.substring(0, text.offsetByCodePoints(characters, -1)) + "...[cut]";
    }

    public void moveToBackground() {
        isInBackground = true;
    }

    void end(@Nullable Failure reason, @Nullable Object answer) {
        ended = true;
        endedNanos = timers.nanoTime();
        failure = reason;
        if (isInBackground && answer instanceof ObjectNode rendered) {
            result = rendered;
            largeResultBytes = rendered.has(QueryResult.VIEW_DATA_KEY) ? Json.bytes(rendered).length : 0;
        }
        timeline.end();
        List.copyOf(waiters).forEach(Promise::tryComplete);
    }

    boolean awaitsCollection(long sinceNanos, Duration timeout) {
        return isInBackground
                && !isCollected
                && (!ended || timers.nanoTime() - Math.max(sinceNanos, endedNanos) < timeout.toNanos());
    }

    public void cancel() {
        if (!ended) {
            cancellation.cancel(
                    new Failure(CANCELLED, "The query was cancelled with cancel_hd_query or tasks/cancel."));
        }
    }

    /** Returns a future that succeeds when the query has ended or {@code timeout} has passed. */
    public Future<Void> awaitEnd(Duration timeout) {
        if (ended || timeout.isZero()) {
            return Future.succeededFuture();
        }
        if (waiters.size() == MAX_WAITERS) {
            throw new Failure(BUSY, MAX_WAITERS + " calls are waiting for this query. Ask without wait_seconds.");
        }
        Promise<Void> waiter = Promise.promise();
        waiters.add(waiter);
        long timer = timers.setTimer(timeout.toMillis(), late -> waiter.tryComplete());
        return waiter.future().andThen(either -> {
            waiters.remove(waiter);
            timers.cancelTimer(timer);
        });
    }

    private String state() {
        if (failure == null) {
            return ended ? "done" : timeline.progress().phase().state;
        }
        return switch (failure.code()) {
            case REFUSED -> "refused";
            case CANCELLED -> "cancelled";
            default -> "failed";
        };
    }

    /** Returns this query's entry in the list of a caller's queries. */
    ObjectNode summaryJson() {
        ObjectNode summary = Json.object()
                .put("query_id", id)
                .put("state", state())
                .put("kind", kind.label())
                .put("proxy_name", timeline.connectorName())
                .put("sql_query", truncate(sql, SQL_CHARACTERS_LISTED))
                .put("started_at", startedAt)
                .put("elapsed_ms", timeline.elapsedMillis())
                .put("records", timeline.progress().records());
        if (queryName != null) {
            summary.put("named_query", queryName);
        }
        return failure == null ? summary : summary.put("error", truncate(failure.text(), SQL_CHARACTERS_LISTED));
    }

    private ObjectNode details() {
        ObjectNode details = summaryJson().put("sql_query", sql);
        return failure == null ? details : details.put("error", failure.text());
    }

    /**
     * Returns the reply to the call that submitted the query. It has no result, even if the query has already ended.
     */
    public ObjectNode submissionJson() {
        return Json.object()
                .put("query_id", id)
                .put("state", state())
                .put(
                        "note",
                        "This is not the answer. Get it from hd_query_status, with this query_id and wait_seconds.");
    }

    /**
     * Returns the status, and the result if there is one. The SQL is included, so that the result cannot be mistaken
     * for another query's.
     */
    public ObjectNode statusJson() {
        isCollected = ended;
        ObjectNode status = details();
        if (!ended) {
            long estimate = timeline.progress().estimatedRecords();
            status.put("estimated_records", estimate == 0 ? null : estimate)
                    .put(
                            "note",
                            "This is not the answer: the query is still running. Call hd_query_status with this query_id and wait_seconds.");
        } else if (failure == null && result == null) {
            status.put(
                    "note", "The query did not run in the background, so its result went to the call that started it.");
        }
        if (result != null) {
            status.putObject("result").<ObjectNode>setAll(result).remove(QueryResult.VIEW_DATA_KEY);
        }
        return status;
    }

    public QueryState backgroundState() {
        isCollected = ended;
        Instant start = Instant.ofEpochSecond(startedAt);
        return new QueryState(
                id,
                start,
                start.plusMillis(timeline.elapsedMillis()),
                "The query is " + state() + ", with " + timeline.progress().records() + " records fetched.",
                result,
                failure);
    }

    public ObjectNode logJson() {
        return details().setAll(timeline.json());
    }
}
