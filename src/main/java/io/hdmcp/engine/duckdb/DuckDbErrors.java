package io.hdmcp.engine.duckdb;

import static io.hdmcp.model.error.ErrorCode.NO_FETCH;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import io.hdmcp.model.error.Failure;
import io.hdmcp.segment.ProcessFolder;
import io.hdmcp.segment.SegmentWriter;
import io.hdmcp.sql.parse.SqlErrors;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sorts DuckDB's errors by whose problem they are. */
public final class DuckDbErrors {
    private static final Logger LOG = LoggerFactory.getLogger(DuckDbErrors.class);
    private static final Pattern SEGMENT_PATH =
            Pattern.compile(ProcessFolder.NAME_PREFIX + "\\p{XDigit}+.\\p{XDigit}+\\.parquet");
    private static final Pattern INTERNAL_ERROR =
            Pattern.compile("(INTERNAL|FATAL|Connection|TransactionContext) Error");

    private DuckDbErrors() {}

    public static RuntimeException translate(SQLException failed) {
        String message = String.valueOf(failed.getMessage());
        if (message.startsWith("Out of Memory Error")) {
            return new OutOfResources(
                    TOO_LARGE,
                    "The query needs more memory than HD_MCP_MEMORY and HD_MCP_SPILL leave for it."
                            + " Use a shorter window, filter earlier, or group by fewer columns.");
        }
        if (SEGMENT_PATH.matcher(message).find()) {
            LOG.warn("A segment could not be read: {}", Failure.quote(message));
            return unreadableSegment();
        }
        // Apart from segments, the only files that the engine can reach are those that it spills to.
        if (message.startsWith("IO Error")) {
            LOG.warn("The engine could not spill to HD_MCP_SPILL_DIR: {}", Failure.quote(message));
            return new OutOfResources(
                    TOO_LARGE,
                    "The query does not fit in memory, and could not spill to HD_MCP_SPILL_DIR ("
                            + SegmentWriter.systemReason(message)
                            + "). Use a shorter window, or have the operator make that folder writable with room to spare.");
        }
        boolean fromEngine = message.matches("(?s)[\\w ]+ Error: .*");
        return fromEngine && !INTERNAL_ERROR.matcher(message).lookingAt()
                ? SqlErrors.of(message)
                : new IllegalStateException(failed);
    }

    static Failure unreadableSegment() {
        return new Failure(
                NO_FETCH,
                "The files that hold this fetch have been damaged or deleted. Fetch again with execute_hd_query.");
    }
}
