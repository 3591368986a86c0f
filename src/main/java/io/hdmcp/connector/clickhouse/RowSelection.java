package io.hdmcp.connector.clickhouse;

import static io.hdmcp.model.error.ErrorCode.INCOMPLETE;

import io.hdmcp.connector.AggregationFailure;
import io.hdmcp.connector.ComputedColumnFailure;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.FetchObserver;
import io.hdmcp.connector.RecordHistogram;
import io.hdmcp.connector.RecordSink;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.filter.Filter;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one table in one window that pass a filter: some or all of their columns, or their groups.
 *
 * @param fromAndWhere the SQL for the filter, cached because a long filter is too slow to write on the event loop
 * @param limitClause empty, except in a sample
 */
record RowSelection(
        TableWindow source,
        RecordHistogram counts,
        Filter filter,
        String fromAndWhere,
        List<Field> columns,
        @Nullable Grouping grouping,
        String limitClause)
        implements Connector.Selection {
    private static final int SAMPLE_ROWS = 1000;

    /** Exact sums need Int128, and buckets need DateTime64's functions. */
    private static final int FIRST_VERSION_THAT_AGGREGATES = 22;

    static Future<Connector.Selection> of(TableWindow source) {
        String wholeWindow = source.fromAndWhere(Filter.ALL);
        return source.count(wholeWindow)
                .map(rows -> new RowSelection(
                        source,
                        RecordHistogram.ofTotal(rows),
                        Filter.ALL,
                        wholeWindow,
                        source.table().dataset().fields(),
                        null,
                        ""));
    }

    private Dataset dataset() {
        return source.table().dataset();
    }

    @Override
    public Connector.Estimate estimate() {
        return new Connector.Estimate(
                counts.buckets().size(),
                counts.total(),
                counts.total(),
                grouping != null || filter.testsFieldOtherThan(dataset().timeField()));
    }

    @Override
    public Future<Connector.Selection> withTimeHistogram() {
        return counts.bucketSeconds() != 0 || counts.total() == 0 || !dataset().timeSeries()
                ? Future.succeededFuture(this)
                : source.histogram().map(histogram -> with(histogram, filter, fromAndWhere));
    }

    @Override
    public Connector.Selection applyFilter(Filter wanted) {
        Filter fitted = new WhereClauseWriter(source.table()).widenToFit(wanted);
        return with(counts, fitted, source.fromAndWhere(fitted));
    }

    private RowSelection with(RecordHistogram otherCounts, Filter otherFilter, String otherFromAndWhere) {
        return new RowSelection(
                source,
                otherCounts.restrictedTo(otherFilter, dataset().timeField()),
                otherFilter,
                otherFromAndWhere,
                columns,
                grouping,
                limitClause);
    }

    @Override
    public Optional<Connector.Selection> applyProjection(List<Field> wanted) {
        return Optional.of(new RowSelection(source, counts, filter, fromAndWhere, wanted, null, limitClause));
    }

    @Override
    public boolean canAggregate() {
        return source.profile().majorVersion() >= FIRST_VERSION_THAT_AGGREGATES;
    }

    @Override
    public Connector.Selection applyAggregation(Grouping wanted) {
        return new RowSelection(source, counts, filter, fromAndWhere, wanted.fields(), wanted, limitClause);
    }

    @Override
    public long estimatedRecordsSince(long start) {
        return counts.recordsIn(new TimeWindow(start, source.window().end()));
    }

    @Override
    public Connector.Selection sample() {
        List<Field> stored = new ArrayList<>(columns);
        stored.removeAll(source.table().aliasFields());
        return new RowSelection(
                source,
                RecordHistogram.ofTotal(0),
                filter,
                fromAndWhere,
                stored.isEmpty() ? columns : stored,
                null,
                " LIMIT " + SAMPLE_ROWS);
    }

    @Override
    public String describeRoute() {
        return "hd-mcp over HTTP";
    }

    @Override
    public Future<List<String>> transfer(RecordSink sink) {
        return (filter.passesAll() ? Future.succeededFuture(counts.total()) : source.count(fromAndWhere))
                .compose(counted -> download(sink)
                        .compose(received ->
                                received >= counted ? Future.<Void>succeededFuture() : checkShortfall(received)))
                .<List<String>>map(List.of())
                .recover(cause -> Future.failedFuture(cause instanceof ServerError error ? explain(error) : cause));
    }

    private Future<Long> download(RecordSink sink) {
        if (grouping == null) {
            ClickHouseClient inSmallBlocks =
                    source.clickHouse().withSettings(source.profile().smallBlocks());
            return download(inSmallBlocks, ResultLayout.ofRecords(source.table(), columns), limitClause, sink);
        }
        GroupByWriter groups = new GroupByWriter(source.table(), grouping, source.window(), counts.total());
        return download(source.clickHouse(), groups.layout(), groups.groupByClause(), sink)
                .onSuccess(sink::setGroupedRecords);
    }

    private Future<Long> download(
            ClickHouseClient clickHouse, ResultLayout layout, String lastClause, RecordSink sink) {
        FetchObserver observer = clickHouse.context.observer();
        return clickHouse.download(
                "SELECT " + layout.selectList() + fromAndWhere + lastClause,
                layout,
                sink,
                records -> observer.onRecords(dataset(), records, List.of()));
    }

    /**
     * Counts the rows again after fewer arrived than expected, because a killed statement can look as if it finished.
     * The shortfall is accepted only if the new count explains it, as when a merge or a TTL has removed rows.
     */
    private Future<Void> checkShortfall(long received) {
        return source.count(fromAndWhere).map(counted -> {
            if (received < counted) {
                throw new Failure(
                        INCOMPLETE,
                        source.clickHouse().name() + " counts " + counted + " rows of '"
                                + dataset().name() + "' for this fetch, but sent " + received
                                + ", so the fetch was dropped. Try again; if a replica lags, end the window earlier.");
            }
            return null;
        });
    }

    /** Names the part of the selection that may have caused the error, so that the fetch can be tried without it. */
    private Failure explain(ServerError error) {
        Optional<Failure> refusal = PackedAddresses.refusalIn(error);
        if (refusal.isPresent()) {
            return refusal.get();
        }
        if (grouping != null && error.isLimitExceeded()) {
            return new AggregationFailure(error.code(), error.description);
        }
        List<Field> computed =
                source.table().aliasFields().stream().filter(columns::contains).toList();
        return computed.isEmpty() || !error.mayComeFromExpression()
                ? error
                : new ComputedColumnFailure(error.code(), error.description, dataset(), computed);
    }
}
