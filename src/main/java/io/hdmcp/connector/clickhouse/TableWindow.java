package io.hdmcp.connector.clickhouse;

import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.RecordHistogram;
import io.hdmcp.model.Field;
import io.hdmcp.model.Lifetime;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.filter.FieldDomain;
import io.hdmcp.model.filter.Filter;
import io.vertx.core.Future;
import java.util.List;

/** The rows of one table in one window, and the statements that count them. */
record TableWindow(ClickHouseClient clickHouse, SettingsProfile profile, ClickHouseTable table, TimeWindow window) {
    private static final int HISTOGRAM_BUCKETS = 1000;
    private static final long FULL_SCAN_BUCKET_SECONDS = 3600;

    String fromAndWhere(Filter filter) {
        WhereClauseWriter where = new WhereClauseWriter(table);
        return " FROM " + SqlQuoting.identifier(table.dataset().name()) + " WHERE (" + where.sql(inWindow()) + ")"
                + (filter.passesAll() ? "" : " AND " + where.sql(filter));
    }

    private Filter inWindow() {
        Field time = table.dataset().timeField();
        if (time == null) {
            return Filter.ALL;
        }
        Filter begun = Filter.where(time, FieldDomain.timesBetween(time, window.start(), window.end()));
        return table.dataset()
                .lifetime()
                .filter(any -> window.includesEarlierRecordsOf(table.dataset()))
                .map(Lifetime::end)
                .map(end -> Filter.anyOf(List.of(
                        begun,
                        Filter.where(time, FieldDomain.timesBetween(time, null, window.end()))
                                .and(Filter.where(
                                        end,
                                        FieldDomain.notNull(end)
                                                .minus(FieldDomain.timesBetween(
                                                        end, null, requireNonNull(window.start()))))))))
                .orElse(begun);
    }

    /**
     * Counts rows. With no filter, ClickHouse can usually answer from its index. The result rows are added up, because
     * a profile can make each shard send its own count.
     */
    Future<Long> count(String fromAndWhere) {
        return clickHouse
                .queryRows("SELECT count()" + fromAndWhere, "the number of rows")
                .map(rows -> rows.valueStream()
                        .mapToLong(row -> row.path(0).asLong())
                        .sum());
    }

    /** Counts the rows by time. This reads the whole time column, which takes about as long as a simple aggregation. */
    Future<RecordHistogram> histogram() {
        Long start = window.start();
        long seconds =
                start == null ? FULL_SCAN_BUCKET_SECONDS : Math.max(1, (window.end() - start) / HISTOGRAM_BUCKETS);
        // The buckets are counted back from the end, so that the newest is whole.
        String bucket = "intDiv(%d - %s, %d)".formatted(window.end() - 1, table.unixSecondsSql(), seconds);
        return clickHouse
                .queryRows(
                        "SELECT " + bucket + ", count()" + fromAndWhere(Filter.ALL) + " GROUP BY " + bucket,
                        "the number of rows")
                .map(rows -> new RecordHistogram(
                        seconds,
                        rows.valueStream()
                                .map(row -> new RecordHistogram.Bucket(
                                        window.end() - (row.path(0).asLong() + 1) * seconds,
                                        row.path(1).asLong()))
                                .toList()));
    }
}
