package io.hdmcp.query.fetch;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.run.ConnectorRegistry;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.sql.ExecutableStatement;
import io.vertx.core.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Writes the notes that warn when a fetch covers other times than its result suggests. Without a note, such a result
 * would look complete.
 */
final class CoverageNotes {
    /** The dataset's time range only adds detail to a note, so it is not worth a longer wait. */
    private static final Duration EXTENT_TIMEOUT = Duration.ofSeconds(2);
    /**
     * Records up to this far in the future get no note, because the duration of the fetch or clock skew explains them.
     */
    private static final long NEAR_FUTURE_SECONDS = 900;

    private static final long FRESH_SECONDS = 5;

    private final RunningQuery running;
    private final ConnectorRegistry.Registration connector;
    private final TimeWindow window;
    private final List<String> notes = new ArrayList<>();

    CoverageNotes(RunningQuery running, ConnectorRegistry.Registration connector, TimeWindow window) {
        this.running = running;
        this.connector = connector;
        this.window = window;
    }

    Future<List<String>> of(List<QueryResult.FetchedTable> tables) {
        List<String> windowedColumns = new ArrayList<>();
        List<Future<?>> ranges = new ArrayList<>();
        for (QueryResult.FetchedTable table : tables) {
            Dataset dataset = table.dataset();
            if (dataset.timeField() != null) {
                windowedColumns.add(
                        dataset.name() + " by " + dataset.timeField().name());
            }
            if (window.includesActive() && !window.isFullScan() && dataset.timeSeries()) {
                notes.add("'" + dataset.name()
                        + (window.includesEarlierRecordsOf(dataset)
                                ? "' includes the records that began earlier, each with all its bytes. spread() gives the part that lies in the window."
                                : "' has no end time, so it holds only the records that begin in the window."));
            }
            if (!dataset.timeSeries() && !window.isFullScan()) {
                notes.add("'" + dataset.name()
                        + "' has no time column, so the window does not apply to it: all its records are included.");
            } else if (dataset.timeSeries() && (table.records() == 0 || window.isFullScan())) {
                ranges.add(addRangeNote(table));
            }
        }
        if (windowedColumns.size() > 1 && !window.isFullScan()) {
            notes.add("Each dataset holds only its records in the window: " + String.join(", ", windowedColumns) + ".");
        }
        return Future.all(ranges).map(notes);
    }

    /**
     * Returns a note if the SQL uses the current time but the window ended earlier. A condition such as "the last five
     * minutes" would then silently cover less than five minutes of records.
     */
    static Optional<String> forCurrentTimeUse(ExecutableStatement statement, TimeWindow window, long now) {
        boolean applies =
                statement.usesCurrentTime() && statement.mayHaveTimeCondition() && now - window.end() > FRESH_SECONDS;
        return applies
                ? Optional.of("The SQL uses the current time, but the window ended " + (now - window.end())
                        + " seconds ago and has nothing newer. Fetch again for current records.")
                : Optional.empty();
    }

    private Future<?> addRangeNote(QueryResult.FetchedTable table) {
        Dataset dataset = table.dataset();
        return running.callWithTimeout(
                        connector,
                        EXTENT_TIMEOUT,
                        context -> connector.instance().extent(context, dataset))
                .transform(extent -> {
                    TimeWindow span = extent.succeeded() ? extent.result().span() : null;
                    String context = " It is now " + Instant.ofEpochSecond(running.now) + "."
                            + (span == null ? "" : " Its data runs from " + span + ".");
                    if (table.records() == 0) {
                        notes.add("'" + dataset.name() + "' has no records "
                                + (table.filter().passesAll() ? "" : "that pass the filter ") + "from " + window + "."
                                + context);
                    } else if (span != null
                            && span.end() - dataset.batchSeconds() > running.now + NEAR_FUTURE_SECONDS) {
                        notes.add("'" + dataset.name()
                                + "' also has records dated in the future, which no window includes." + context);
                    }
                    return Future.succeededFuture();
                });
    }
}
