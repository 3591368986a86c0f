package io.hdmcp.hd;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.filter.Domain;
import io.hdmcp.filter.Filter;
import io.hdmcp.filter.Values;
import io.hdmcp.hd.BatchListing.Batch;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Field;
import io.hdmcp.schema.Window;
import io.hdmcp.source.RecordSink;
import io.hdmcp.source.Source;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;

/** The listed batches of one window, and the filter that the Storage Nodes apply to them. */
final class BatchSelection implements Source.Selection {
    private final Selects.Route route;
    private final Dataset dataset;
    private final Window window;
    private final List<Batch> batches;
    private final Filter filter;
    private final ArrayNode subQueries;
    private final Source.Estimate estimate;

    BatchSelection(Selects.Route route, Dataset dataset, Window window, List<Batch> batches, Filter filter) {
        this.route = route;
        this.dataset = dataset;
        this.window = window;
        this.batches = batches;
        this.filter = filter;
        this.subQueries = new SubQueries(dataset).encode(filter);
        this.estimate = new Source.Estimate(
                batches.size(),
                recordsIn(window),
                (long) batches.stream().mapToDouble(Batch::records).sum(),
                siftsMoreThanTime());
    }

    @Override
    public long recordsFrom(long start) {
        return recordsIn(new Window(start, window.end()));
    }

    private long recordsIn(Window span) {
        return (long)
                batches.stream().mapToDouble(batch -> recordsIn(span, batch)).sum();
    }

    /** A batch that the span cuts counts in proportion. */
    private double recordsIn(Window span, Batch batch) {
        long seconds = dataset.batchSeconds();
        return seconds == 0
                ? batch.records()
                : (double) batch.records() * span.overlapSeconds(batch.start(), batch.start() + seconds) / seconds;
    }

    private boolean siftsMoreThanTime() {
        return !subQueries.isEmpty()
                && filter.clauses().stream()
                        .flatMap(clause -> clause.values().keySet().stream())
                        .anyMatch(field -> dataset.batchSeconds() == 0 || !field.equals(dataset.timeField()));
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
    public Source.Selection narrowedTo(Filter wanted) {
        Filter fitted = new SubQueries(dataset).fit(wanted);
        return new BatchSelection(
                route, dataset, window, fitted.clauses().isEmpty() ? List.of() : batchesFor(fitted), fitted);
    }

    private List<Batch> batchesFor(Filter fitted) {
        Field time = dataset.timeField();
        if (time == null || dataset.batchSeconds() == 0) {
            return batches;
        }
        Values times = fitted.valuesOf(time);
        return batches.stream()
                .filter(batch -> !times.intersect(
                                Domain.during(time, batch.start(), batch.start() + dataset.batchSeconds()))
                        .isEmpty())
                .toList();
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
    public String route() {
        return route.returnHost().getHostAddress() + " over " + route.transport();
    }

    @Override
    public Future<List<String>> transfer(RecordSink sink) {
        return new Selects(route, dataset, window, batches, subQueries).transfer(sink);
    }
}
