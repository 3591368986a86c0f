package io.hdmcp.query.plan;

import io.hdmcp.connector.Connector;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.pushdown.AggregatePushdown;
import java.util.List;

/**
 * A statement that is ready to run, and the records to bring for it.
 *
 * @param isProvisional whether the statement is a placeholder until the records have come. Nothing is pushed for such a plan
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

    /** The statement as it must run on what is fetched. */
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

    /** The reads to fetch before the others, because their rows may narrow those. */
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
