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
 * The client of one database or cluster, from which windows of records are fetched. It is used on one event loop, and
 * fails with a {@link Failure}.
 */
public interface Connector {
    /** Succeeds when the {@link #catalog} has the wanted datasets up to date. Only files, which are imported first, can be behind. */
    default Future<Void> awaitDatasets(FetchContext context, Predicate<String> isWanted) {
        return Future.succeededFuture();
    }

    /** The datasets as they are now. */
    Future<Catalog> catalog(FetchContext context);

    /** How much a dataset holds. Moves no records. */
    Future<DatasetExtent> extent(FetchContext context, Dataset dataset);

    /** Finds what a fetch of the whole window would move, without moving it. */
    Future<Selection> select(FetchContext context, Dataset dataset, TimeWindow window);

    /** Runs the doctor's connectivity checks. The future never fails. */
    Future<List<DoctorCheck>> diagnose(FetchContext context);

    /** Lets go of connections. No query is using it any more. */
    void close();

    /** Records of one dataset in one window. */
    interface Selection {
        /** What the connector reads for it. */
        Estimate estimate();

        /** Whether its records are segments already, so that a fetch copies nothing and needs no filter. */
        default boolean isReadInPlace() {
            return false;
        }

        /** Every record of the window that passes this is brought, and maybe others. */
        Filter filter();

        /**
         * The same, with as much of {@code wanted} as the connector can apply. It may take a while, so call it on a
         * worker.
         */
        Selection applyFilter(Filter wanted);

        /** The same with only these columns, or nothing if the connector always sends whole records. */
        default Optional<Selection> applyProjection(List<Field> columns) {
            return Optional.empty();
        }

        default boolean canAggregate() {
            return false;
        }

        /** The groups of its records. It is called only if the connector {@link #canAggregate}. */
        default Selection applyAggregation(Grouping grouping) {
            throw new UnsupportedOperationException();
        }

        /** The same, with estimates that know how its records are spread over time. Finding that out can be slow. */
        default Future<Selection> withTimeHistogram() {
            return Future.succeededFuture(this);
        }

        /** How many of the estimated records are from {@code start}, in Unix seconds, or later. */
        long estimatedRecordsSince(long start);

        /** The smallest part of it that has records and that the connector will send. */
        Selection sample();

        /** Where and how the records come to us, for an operator. */
        String describeRoute();

        /** Succeeds only when {@code sink} has taken every record. Gives notes for the caller. */
        Future<List<String>> transfer(RecordSink sink);
    }

    /**
     * What a connector would read.
     *
     * @param records those in the window
     * @param batchRecords those in the batches, which may reach beyond it
     * @param filtered whether the connector filters or groups them, so that there is no telling how few will come
     */
    record Estimate(long batches, long records, long batchRecords, boolean filtered) {}
}
