package io.hdmcp.doctor;

import io.hdmcp.failure.Check;
import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.RecordChunk;
import io.hdmcp.schema.Window;
import io.hdmcp.source.Catalog;
import io.hdmcp.source.Errand;
import io.hdmcp.source.Extent;
import io.hdmcp.source.RecordSink;
import io.hdmcp.source.Source;
import io.vertx.core.Future;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;

/** The checks of a store's datasets, and of the way that their records take back to us. */
public final class StoreChecks {
    private static final String ROUND_TRIP = "round trip";
    /** The newest batch may be empty still. */
    private static final int RECENT_BATCHES = 3;

    private final Source connector;
    private final Errand context;
    private long received;

    private StoreChecks(Source connector, Errand context) {
        this.connector = connector;
        this.context = context;
    }

    /** Never fails. */
    public static Future<List<Check>> run(Source connector, Errand context) {
        StoreChecks checks = new StoreChecks(connector, context);
        return connector
                .catalog(context)
                .compose(
                        catalog -> checks.roundTrip(catalog.datasets().stream()
                                        .sorted(Comparator.comparing(dataset -> !dataset.timeSeries()))
                                        .iterator())
                                .otherwise(checks::failed)
                                .map(roundTrip -> List.of(schema(catalog), roundTrip)),
                        cause -> Future.succeededFuture(
                                List.of(Check.fail("schema", Failure.from(cause).getMessage()))));
    }

    private static Check schema(Catalog catalog) {
        List<String> problems = new ArrayList<>(catalog.warnings());
        catalog.unusable()
                .forEach((name, reason) -> problems.add("Dataset " + Failure.quote(name) + " cannot be used: " + reason
                        + ". Mend it in the store, or in proxies.yaml."));
        if (catalog.datasets().isEmpty()) {
            problems.add("It has no dataset that can be queried. Add one, or check that our credential may see it.");
            return Check.fail("schema", String.join(" ", problems));
        }
        String detail = "Datasets: " + Failure.quote(String.join(", ", catalog.names())) + ".";
        return problems.isEmpty()
                ? Check.ok("schema", detail)
                : Check.warn("schema", detail + " " + String.join(" ", problems));
    }

    /** With the first of the datasets that has records. */
    private Future<Check> roundTrip(Iterator<Dataset> datasets) {
        if (!datasets.hasNext()) {
            return Future.succeededFuture(Check.warn(
                    ROUND_TRIP, "No dataset has records, so their way back is untested. Run this again when one has."));
        }
        Dataset dataset = datasets.next();
        return connector
                .extent(context, dataset)
                .compose(extent -> connector.select(context, dataset, latestWindow(dataset, extent)))
                .compose(selection -> selection.estimate().batchRecords() == 0
                        ? roundTrip(datasets)
                        : fetch(dataset, selection.sample()));
    }

    private static Window latestWindow(Dataset dataset, Extent extent) {
        Window span = extent.span();
        return span == null
                ? new Window(0L, Instant.now().getEpochSecond())
                : new Window(span.end() - Math.max(1, dataset.batchSeconds()) * RECENT_BATCHES, span.end());
    }

    private Future<Check> fetch(Dataset dataset, Source.Selection batch) {
        long startedNanos = System.nanoTime();
        return batch.transfer(new Counter())
                .map(notes -> new Check(
                        ROUND_TRIP,
                        notes.isEmpty() ? Check.Status.OK : Check.Status.WARN,
                        ("One batch of " + Failure.quote(dataset.name()) + ", " + received + " records, came back to "
                                        + batch.describeRoute() + " in "
                                        + (System.nanoTime() - startedNanos) / 1_000_000
                                        + " ms. " + String.join(" ", notes))
                                .strip()));
    }

    private Check failed(Throwable cause) {
        return Check.fail(ROUND_TRIP, Failure.from(cause).getMessage());
    }

    private final class Counter implements RecordSink {
        @Override
        public Future<Void> accept(RecordChunk chunk) {
            received += chunk.count();
            return Future.succeededFuture();
        }

        @Override
        public Future<Void> discard() {
            received = 0;
            return Future.succeededFuture();
        }
    }
}
