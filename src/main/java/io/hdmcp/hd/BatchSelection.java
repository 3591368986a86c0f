package io.hdmcp.hd;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.filter.Filter;
import io.hdmcp.hd.BatchListing.Batch;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Window;
import io.hdmcp.source.RecordSink;
import io.hdmcp.source.Source;
import io.hdmcp.source.Spans;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongPredicate;

/** The listed batches of one window, and the filter that the Storage Nodes apply to them. */
final class BatchSelection implements Source.Selection {
    private final Selects.Route route;
    private final Dataset dataset;
    private final Window window;
    private final List<Batch> batches;
    private final Filter filter;
    private final Spans counts;
    private final ArrayNode subQueries;
    private final Source.Estimate estimate;

    BatchSelection(Selects.Route route, Dataset dataset, Window window, List<Batch> batches, Filter filter) {
        this.route = route;
        this.dataset = dataset;
        this.window = window;
        this.batches = batches;
        this.filter = filter;
        this.subQueries = new SubQueries(dataset).encode(filter);
        this.counts = new Spans(
                dataset.batchSeconds(),
                batches.stream()
                        .map(batch -> new Spans.Span(batch.start(), batch.records()))
                        .toList());
        this.estimate = new Source.Estimate(
                batches.size(),
                counts.recordsIn(window),
                counts.total(),
                !subQueries.isEmpty()
                        && filter.testsFieldOtherThan(dataset.batchSeconds() == 0 ? null : dataset.timeField()));
    }

    @Override
    public long recordsFrom(long start) {
        return counts.recordsIn(new Window(start, window.end()));
    }

    @Override
    public Source.Estimate estimate() {
        return estimate;
    }

    @Override
    public Filter filter() {
        return filter;
    }

    @Override
    public Source.Selection applyFilter(Filter wanted) {
        Filter fitted = new SubQueries(dataset).widenToFit(wanted);
        LongPredicate mayPass = Spans.mayPass(fitted, dataset.timeField(), dataset.batchSeconds());
        return new BatchSelection(
                route,
                dataset,
                window,
                batches.stream().filter(batch -> mayPass.test(batch.start())).toList(),
                fitted);
    }

    @Override
    public Source.Selection sample() {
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
        return new Selects(route, dataset, window, batches, subQueries).transfer(sink);
    }
}
