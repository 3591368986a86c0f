package io.hdmcp.query.plan;

import io.hdmcp.connector.Connector;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.pushdown.AggregatePushdown;
import java.util.List;

/**
 * A statement that is ready to run, and the records to fetch for it.
 *
 * @param isProvisional whether the statement is a placeholder until the records have been loaded; nothing is pushed
 *     down for such a plan
 * @param notes remarks that go into the caller's result
 */
public record FetchPlan(
        ExecutableStatement statement,
        boolean isProvisional,
        TimeWindow window,
        List<DatasetRead> reads,
        List<String> notes) {
    FetchPlan withReads(List<DatasetRead> others) {
        return new FetchPlan(statement, isProvisional, window, others, notes);
    }

    /** Returns the statement to evaluate, which is rewritten to read weighted groups if the store groups a dataset. */
    public ExecutableStatement statementToRun() {
        return reads.stream()
                .map(DatasetRead::aggregation)
                .filter(AggregatePushdown.Possible.class::isInstance)
                .findFirst()
                .map(grouped -> statement.withSql(((AggregatePushdown.Possible) grouped).sql()))
                .orElse(statement);
    }

    /** The tables that {@link #statementToRun} reads. */
    public List<Dataset> tables() {
        return reads.stream()
                .map(read -> read.grouping() == null ? read.dataset() : Grouping.weighted(read.dataset()))
                .toList();
    }

    /** Returns the short lists to fetch first, because their rows may narrow the filters of the other reads. */
    public List<DatasetRead> shortLists() {
        return reads.stream().anyMatch(read -> read.isPushed() && !read.isShortList())
                ? reads.stream().filter(DatasetRead::isShortList).toList()
                : List.of();
    }

    public List<Dataset> datasets() {
        return reads.stream().map(DatasetRead::dataset).toList();
    }

    /** Returns how many records the fetch will transfer, or 0 if a filter makes that unknown. */
    public long estimatedRecords() {
        List<Connector.Estimate> estimates =
                reads.stream().map(read -> read.selection().estimate()).toList();
        return estimates.stream().anyMatch(Connector.Estimate::filtered)
                ? 0
                : estimates.stream().mapToLong(Connector.Estimate::batchRecords).sum();
    }
}
