package io.hdmcp.query.plan;

import io.hdmcp.connector.Connector;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.filter.Filter;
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
     * @param isPushed whether the connector has been offered the statement's filter
     */
    public record DatasetRead(
            Dataset dataset, Connector.Estimate wholeWindowEstimate, Connector.Selection selection, boolean isPushed) {
        /** No value but a text is wider than this in a segment, and a text's padding is not stored. */
        private static final int MAX_VALUE_BYTES = 16;

        /** The disk that a record is expected to take, before compression. */
        public long estimatedRecordBytes() {
            return selection.isReadInPlace()
                    ? 0
                    : dataset.fields().stream()
                            .mapToLong(field -> Math.min(field.bytes(), MAX_VALUE_BYTES))
                            .sum();
        }

        /** The disk that its segments are expected to take, or 0 if a filter makes that unknown. */
        public double estimatedBytes() {
            return selection.estimate().filtered()
                    ? 0
                    : (double) selection.estimate().records() * estimatedRecordBytes();
        }
    }

    public List<Dataset> datasets() {
        return reads.stream().map(DatasetRead::dataset).toList();
    }

    public List<Filter> filters() {
        return reads.stream().map(read -> read.selection().filter()).toList();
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
