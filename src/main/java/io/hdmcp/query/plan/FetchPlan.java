package io.hdmcp.query.plan;

import io.hdmcp.connector.Connector;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.sql.ExecutableStatement;
import java.util.List;

/**
 * A statement that is ready to run, and the records to bring for it.
 *
 * @param notes remarks that go into the caller's result
 */
public record FetchPlan(ExecutableStatement statement, TimeWindow window, List<DatasetRead> reads, List<String> notes) {
    /**
     * What is fetched of one dataset.
     *
     * @param wholeWindowEstimate the estimate for the whole window
     */
    public record DatasetRead(Dataset dataset, Connector.Estimate wholeWindowEstimate, Connector.Selection selection) {}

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
