package io.hdmcp.connector.clickhouse;

import static io.hdmcp.model.error.ErrorCode.INCOMPLETE;

import io.hdmcp.connector.Connector;
import io.hdmcp.connector.FetchObserver;
import io.hdmcp.connector.RecordHistogram;
import io.hdmcp.connector.RecordSink;
import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.filter.FieldDomain;
import io.hdmcp.model.filter.Filter;
import io.vertx.core.Future;
import java.util.List;

/** The rows of one table in one window that pass a filter. */
final class RowSelection implements Connector.Selection {
    private static final int SAMPLE_ROWS = 1000;
    private static final int HISTOGRAM_BUCKETS = 1000;
    private static final long FULL_SCAN_BUCKET_SECONDS = 3600;

    private final ClickHouseClient clickHouse;
    private final ClickHouseTable table;
    private final TimeWindow window;
    private final RecordHistogram counts;
    private final Filter filter;
    private final String fromAndWhere;
    private final String limitClause;

    private RowSelection(
            ClickHouseClient clickHouse,
            ClickHouseTable table,
            TimeWindow window,
            RecordHistogram counts,
            Filter filter,
            String limitClause) {
        this.clickHouse = clickHouse;
        this.table = table;
        this.window = window;
        this.counts = counts;
        this.filter = filter;
        this.fromAndWhere = fromClause(table, window)
                + (filter.passesAll() ? "" : " AND " + new WhereClauseWriter(table).sql(filter));
        this.limitClause = limitClause;
    }

    /** Counts the window's rows, which reads the time column alone. */
    static Future<Connector.Selection> of(ClickHouseClient clickHouse, ClickHouseTable table, TimeWindow window) {
        return count(clickHouse, table, window, fromClause(table, window))
                .map(counts -> new RowSelection(clickHouse, table, window, counts, Filter.ALL, ""));
    }

    private static Future<RecordHistogram> count(
            ClickHouseClient clickHouse, ClickHouseTable table, TimeWindow window, String from) {
        Long start = window.start();
        long seconds = !table.dataset().timeSeries()
                ? 0
                : start == null ? FULL_SCAN_BUCKET_SECONDS : Math.max(1, (window.end() - start) / HISTOGRAM_BUCKETS);
        // Back from the end, so that the newest span is whole.
        String span =
                seconds == 0 ? "0" : "intDiv(%d - %s, %d)".formatted(window.end() - 1, table.unixSecondsSql(), seconds);
        return clickHouse
                .queryRows(
                        "SELECT " + span + ", count()" + from + (seconds == 0 ? "" : " GROUP BY " + span),
                        "the number of rows")
                .map(rows -> new RecordHistogram(
                        seconds,
                        rows.valueStream()
                                .map(row -> new RecordHistogram.Bucket(
                                        window.end() - (row.path(0).asLong() + 1) * seconds,
                                        row.path(1).asLong()))
                                .toList()));
    }

    private static String fromClause(ClickHouseTable table, TimeWindow window) {
        Field time = table.dataset().timeField();
        return " FROM " + SqlQuoting.identifier(table.dataset().name()) + " WHERE "
                + new WhereClauseWriter(table)
                        .sql(
                                time == null
                                        ? Filter.ALL
                                        : Filter.where(
                                                time, FieldDomain.timesBetween(time, window.start(), window.end())));
    }

    @Override
    public Connector.Estimate estimate() {
        return new Connector.Estimate(
                counts.buckets().size(),
                counts.total(),
                counts.total(),
                filter.testsFieldOtherThan(table.dataset().timeField()));
    }

    @Override
    public Filter filter() {
        return filter;
    }

    @Override
    public Connector.Selection applyFilter(Filter wanted) {
        Filter fitted = new WhereClauseWriter(table).widenToFit(wanted);
        return new RowSelection(
                clickHouse,
                table,
                window,
                counts.restrictedTo(fitted, table.dataset().timeField()),
                fitted,
                limitClause);
    }

    @Override
    public long estimatedRecordsSince(long start) {
        return counts.recordsIn(new TimeWindow(start, window.end()));
    }

    @Override
    public Connector.Selection sample() {
        return new RowSelection(
                clickHouse, table, window, new RecordHistogram(0, List.of()), filter, " LIMIT " + SAMPLE_ROWS);
    }

    @Override
    public String describeRoute() {
        return "us over HTTP";
    }

    @Override
    public Future<List<String>> transfer(RecordSink sink) {
        FetchObserver observer = clickHouse.context.observer();
        return (filter.passesAll() ? Future.succeededFuture(counts) : count(clickHouse, table, window, fromAndWhere))
                .compose(before -> clickHouse
                        .download(
                                "SELECT " + table.selectList() + fromAndWhere + limitClause,
                                table,
                                sink,
                                records -> observer.onRecords(table.dataset(), records, List.of()))
                        .compose(received -> received >= before.total()
                                ? Future.succeededFuture(List.of())
                                : checkShortfall(received)));
    }

    /**
     * A statement that is killed can end as if it had finished. Only rows that have gone since they were counted, by a merge or
     * a TTL, can explain a shortfall.
     */
    private Future<List<String>> checkShortfall(long received) {
        return count(clickHouse, table, window, fromAndWhere).map(again -> {
            if (received < again.total()) {
                throw new Failure(
                        INCOMPLETE,
                        clickHouse.name() + " counts " + again.total() + " rows of '"
                                + table.dataset().name() + "' for this fetch, but sent " + received
                                + ", so the fetch was dropped. Try again; if a replica lags, end the window earlier.");
            }
            return List.of();
        });
    }
}
