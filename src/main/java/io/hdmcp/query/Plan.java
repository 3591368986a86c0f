package io.hdmcp.query;

import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Window;
import io.hdmcp.source.Source;
import io.hdmcp.sql.Executable;
import java.util.List;

/**
 * A statement that is ready to run, and the records to bring for it.
 *
 * @param notes remarks that go into the caller's result
 */
record Plan(Executable statement, Window window, List<Read> reads, List<String> notes) {
    /**
     * What is fetched of one dataset.
     *
     * @param wholeWindowEstimate the estimate for the whole window
     */
    record Read(Dataset dataset, Source.Estimate wholeWindowEstimate, Source.Selection selection) {}

    List<Dataset> datasets() {
        return reads.stream().map(Read::dataset).toList();
    }

    /** Returns how many records the fetch will transfer, or 0 if a filter makes that unknown. */
    long estimatedRecords() {
        List<Source.Estimate> estimates =
                reads.stream().map(read -> read.selection().estimate()).toList();
        return estimates.stream().anyMatch(Source.Estimate::filtered)
                ? 0
                : estimates.stream().mapToLong(Source.Estimate::batchRecords).sum();
    }
}
