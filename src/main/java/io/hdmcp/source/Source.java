package io.hdmcp.source;

import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Window;
import io.vertx.core.Future;
import java.util.List;

/** A store that windows of records are fetched from. It is used on one event loop, and fails with a {@link Failure}. */
public interface Source {

    /** The datasets as they are now. */
    Future<Catalog> catalog(Errand errand);

    /** How much a dataset holds. Moves no records. */
    Future<Extent> extent(Errand errand, Dataset dataset);

    /** Finds what a fetch would move, without moving it. */
    Future<Selection> select(Errand errand, Dataset dataset, Window window);

    /** Lets go of connections, once the requests under way have ended. */
    void close();

    /** The records of one dataset in one window. */
    interface Selection {
        long estimatedRecords();

        /** Succeeds only when {@code sink} has taken every record of the window, and maybe others. Gives notes for the caller. */
        Future<List<String>> transfer(RecordSink sink);
    }
}
