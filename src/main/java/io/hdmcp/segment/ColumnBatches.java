package io.hdmcp.segment;

import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** The rows of one segment as Arrow columns, which are the fastest way into DuckDB. They can be read once. */
public interface ColumnBatches {
    List<Field> fields();

    /** The batches have at most this many rows between them. */
    long maxRows();

    /** Fills a vector for each field, of the type that {@link ArrowColumns} gives it. Returns false after the last batch. */
    boolean fillNext(VectorSchemaRoot batch) throws IOException;

    /** Asked after the last batch, for {@link Segment.Summary#span}. */
    default @Nullable TimeWindow span() {
        return null;
    }
}
