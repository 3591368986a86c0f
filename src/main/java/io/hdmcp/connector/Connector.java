package io.hdmcp.connector;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.filter.Filter;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The client of one database or cluster, from which windows of records are fetched. A connector is used on one event
 * loop, and its futures fail with a {@code Failure}.
 */
public interface Connector {
    /**
     * Succeeds when the wanted datasets are up to date in the {@link #catalog}. Only datasets of files can be out of
     * date, because files must be imported first.
     */
    default Future<Void> awaitDatasets(FetchContext context, Predicate<String> isWanted) {
        return Future.succeededFuture();
    }

    /** Reads the current list of datasets. */
    Future<Catalog> catalog(FetchContext context);

    /** Returns a dataset's record count and time span, without transferring any records. */
    Future<DatasetExtent> extent(FetchContext context, Dataset dataset);

    /** Selects all the records of a window and estimates their number, without transferring them. */
    Future<Selection> select(FetchContext context, Dataset dataset, TimeWindow window);

    /** Runs the doctor's connectivity checks. The future never fails. */
    Future<List<DoctorCheck>> diagnose(FetchContext context);

    /** Closes the connections. The caller must ensure that no query is still using the connector. */
    void close();

    /** The records of one dataset in one window, selected but not yet transferred. */
    interface Selection {
        /** Returns an estimate of how much the connector must read for this selection. */
        Estimate estimate();

        /** Whether the records are already stored as segments, so that a fetch copies nothing and needs no filter. */
        default boolean isReadInPlace() {
            return false;
        }

        /** Returns the applied filter. A transfer includes every record that passes it, and may include others. */
        Filter filter();

        /**
         * Returns a copy that applies as much of {@code wanted} as the connector can. This method can be slow, so call
         * it on a worker thread.
         */
        Selection applyFilter(Filter wanted);

        /** Returns a copy with only these columns, or empty if the connector always sends whole records. */
        default Optional<Selection> applyProjection(List<Field> columns) {
            return Optional.empty();
        }

        default boolean canAggregate() {
            return false;
        }

        /** Returns a copy that transfers groups instead of records. Requires {@link #canAggregate}. */
        default Selection applyAggregation(Grouping grouping) {
            throw new UnsupportedOperationException();
        }

        /** Returns a copy whose estimates use a histogram of the records' times. Reading the histogram can be slow. */
        default Future<Selection> withTimeHistogram() {
            return Future.succeededFuture(this);
        }

        /** Returns the estimated number of records at or after {@code start}, which is in Unix seconds. */
        long estimatedRecordsSince(long start);

        /** Returns the smallest non-empty part of this selection that the connector can transfer. */
        Selection sample();

        /** Describes, for an operator, where the records are sent and over which transport. */
        String describeRoute();

        /**
         * Transfers the records, and succeeds only when {@code sink} has accepted them all. The result is a list of
         * notes for the caller.
         */
        Future<List<String>> transfer(RecordSink sink);
    }

    /**
     * An estimate of how much a connector would read.
     *
     * @param records the number of records in the window
     * @param batchRecords the number of records in the batches, which may extend beyond the window
     * @param filtered whether the connector filters or groups the records, so that far fewer rows may arrive
     */
    record Estimate(long batches, long records, long batchRecords, boolean filtered) {}
}
