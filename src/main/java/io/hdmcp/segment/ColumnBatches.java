package io.hdmcp.segment;

import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** The rows of one segment as Arrow columns, the fastest way to load data into DuckDB. They can be read only once. */
public interface ColumnBatches {
    List<Field> fields();

    /** An upper bound on the total number of rows in all batches. */
    long maxRows();

    /**
     * Fills a vector for each field, in the layout that {@link ArrowColumns} defines. Returns false after the last
     * batch.
     */
    boolean fillNext(VectorSchemaRoot batch) throws IOException;

    /** Returns the value for {@link Segment.Summary#span}. Called after the last batch. */
    default @Nullable TimeWindow span() {
        return null;
    }
}
