package io.hdmcp.connector.hd;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.RecordHistogram;
import io.hdmcp.connector.RecordSink;
import io.hdmcp.connector.hd.BatchListing.Batch;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.filter.Filter;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongPredicate;

/** The listed batches of one window, and the filter that the Storage Nodes apply to them. */
final class BatchSelection implements Connector.Selection {
    private final SelectRunner.SelectRoute route;
    private final Dataset dataset;
    private final TimeWindow window;
    private final List<Batch> batches;
    private final Filter filter;
    private final RecordHistogram counts;
    private final ArrayNode subQueries;
    private final Connector.Estimate estimate;

    BatchSelection(
            SelectRunner.SelectRoute route, Dataset dataset, TimeWindow window, List<Batch> batches, Filter filter) {
        this.route = route;
        this.dataset = dataset;
        this.window = window;
        this.batches = batches;
        this.filter = filter;
        this.subQueries = new SubQueryEncoder(dataset).encode(filter);
        this.counts = new RecordHistogram(
                dataset.batchSeconds(),
                batches.stream()
                        .map(batch -> new RecordHistogram.Bucket(batch.start(), batch.records()))
                        .toList());
        this.estimate = new Connector.Estimate(
                batches.size(),
                counts.recordsIn(window),
                counts.total(),
                !subQueries.isEmpty()
                        && filter.testsFieldOtherThan(dataset.batchSeconds() == 0 ? null : dataset.timeField()));
    }

    @Override
    public long estimatedRecordsSince(long start) {
        return counts.recordsIn(new TimeWindow(start, window.end()));
    }

    @Override
    public Connector.Estimate estimate() {
        return estimate;
    }

    @Override
    public Filter filter() {
        return filter;
    }

    @Override
    public Connector.Selection applyFilter(Filter wanted) {
        Filter fitted = new SubQueryEncoder(dataset).widenToFit(wanted);
        LongPredicate mayPass = RecordHistogram.mayPass(fitted, dataset.timeField(), dataset.batchSeconds());
        return new BatchSelection(
                route,
                dataset,
                window,
                batches.stream().filter(batch -> mayPass.test(batch.start())).toList(),
                fitted);
    }

    @Override
    public Connector.Selection sample() {
        return new BatchSelection(
                route,
                dataset,
                window,
                batches.stream()
                        .filter(batch -> batch.records() > 0)
                        .min(Comparator.comparingLong(Batch::records))
                        .stream()
                        .toList(),
                filter);
    }

    @Override
    public String describeRoute() {
        return route.returnHost().getHostAddress() + " over " + route.transport();
    }

    @Override
    public Future<List<String>> transfer(RecordSink sink) {
        return new SelectRunner(route, dataset, window, batches, subQueries).transfer(sink);
    }
}
