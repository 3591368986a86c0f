package io.hdmcp.query.doctor;

import io.hdmcp.connector.Catalog;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.DatasetExtent;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.connector.RecordSink;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.segment.ColumnBatches;
import io.hdmcp.segment.Segment;
import io.vertx.core.Future;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;

/** The doctor's checks of a connector's datasets, and of the path on which their records return. */
public final class DatasetChecks {
    private static final String ROUND_TRIP = "round trip";
    /** The round trip looks at several recent batches, because the newest may still be empty. */
    private static final int RECENT_BATCHES = 3;

    private final Connector connector;
    private final FetchContext context;
    private long received;

    private DatasetChecks(Connector connector, FetchContext context) {
        this.connector = connector;
        this.context = context;
    }

    /** Runs the checks. The future never fails, because each problem is reported as a failed check. */
    public static Future<List<DoctorCheck>> run(Connector connector, FetchContext context) {
        DatasetChecks checks = new DatasetChecks(connector, context);
        return connector
                .catalog(context)
                .compose(
                        catalog -> checks.roundTrip(catalog.datasets().stream()
                                        .sorted(Comparator.comparing(dataset -> !dataset.timeSeries()))
                                        .iterator())
                                .otherwise(checks::failed)
                                .map(roundTrip -> List.of(schema(catalog), roundTrip)),
                        cause -> Future.succeededFuture(List.of(
                                DoctorCheck.fail("schema", Failure.from(cause).getMessage()))));
    }

    private static DoctorCheck schema(Catalog catalog) {
        List<String> problems = new ArrayList<>(catalog.warnings());
        catalog.unusable()
                .forEach((name, reason) ->
                        problems.add("Dataset " + Failure.quote(name) + " cannot be used: " + reason + "."));
        if (catalog.datasets().isEmpty()) {
            if (catalog.unusable().isEmpty()) {
                problems.add("The Proxy has no dataset. Add one, or check that hd-mcp's credential may see it.");
            }
            return DoctorCheck.fail("schema", String.join(" ", problems));
        }
        String detail = "Datasets: " + Failure.quote(String.join(", ", catalog.names())) + ".";
        return problems.isEmpty()
                ? DoctorCheck.ok("schema", detail)
                : DoctorCheck.warn("schema", detail + " " + String.join(" ", problems));
    }

    /** Fetches one batch from the first dataset that has records. */
    private Future<DoctorCheck> roundTrip(Iterator<Dataset> datasets) {
        if (!datasets.hasNext()) {
            return Future.succeededFuture(
                    DoctorCheck.warn(
                            ROUND_TRIP,
                            "No dataset has records, so fetching records is untested. Run this again when a dataset has records."));
        }
        Dataset dataset = datasets.next();
        return connector
                .extent(context, dataset)
                .compose(extent -> connector.select(context, dataset, latestWindow(dataset, extent)))
                .compose(selection -> selection.estimate().batchRecords() == 0
                        ? roundTrip(datasets)
                        : fetch(dataset, selection.sample()));
    }

    private static TimeWindow latestWindow(Dataset dataset, DatasetExtent extent) {
        TimeWindow span = extent.span();
        return span == null
                ? new TimeWindow(0L, Instant.now().getEpochSecond())
                : new TimeWindow(span.end() - Math.max(1, dataset.batchSeconds()) * RECENT_BATCHES, span.end());
    }

    private Future<DoctorCheck> fetch(Dataset dataset, Connector.Selection batch) {
        long startedNanos = System.nanoTime();
        return batch.transfer(new CountingSink())
                .map(notes -> new DoctorCheck(
                        ROUND_TRIP,
                        notes.isEmpty() ? DoctorCheck.Status.OK : DoctorCheck.Status.WARN,
                        ("One batch of " + Failure.quote(dataset.name()) + ", " + received + " records, came back to "
                                        + batch.describeRoute() + " in "
                                        + (System.nanoTime() - startedNanos) / 1_000_000
                                        + " ms. " + String.join(" ", notes))
                                .strip()));
    }

    private DoctorCheck failed(Throwable cause) {
        return DoctorCheck.fail(ROUND_TRIP, Failure.from(cause).getMessage());
    }

    private final class CountingSink implements RecordSink {
        @Override
        public Future<Void> accept(ColumnBatches columns) {
            received += columns.maxRows();
            return Future.succeededFuture();
        }

        @Override
        public Future<Boolean> pin(Supplier<List<Segment>> segments) {
            received += segments.get().stream().mapToLong(Segment::rows).sum();
            return Future.succeededFuture(true);
        }

        @Override
        public Future<Void> discard() {
            received = 0;
            return Future.succeededFuture();
        }
    }
}
