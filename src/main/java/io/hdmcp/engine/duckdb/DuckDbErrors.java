package io.hdmcp.engine.duckdb;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.NO_FETCH;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import io.hdmcp.engine.result.ExportFile;
import io.hdmcp.model.error.Failure;
import io.hdmcp.segment.ProcessFolder;
import io.hdmcp.segment.SegmentWriter;
import io.hdmcp.sql.parse.SqlErrors;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.regex.Pattern;
import org.duckdb.DuckDBChunkedResult;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBPreparedStatement;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Translates DuckDB's errors into {@link Failure}s, and recovers error messages that the driver loses. */
public final class DuckDbErrors {
    private static final Logger LOG = LoggerFactory.getLogger(DuckDbErrors.class);
    private static final Pattern SEGMENT_PATH =
            Pattern.compile(ProcessFolder.NAME_PREFIX + "\\p{XDigit}+.\\p{XDigit}+\\.parquet");
    private static final Pattern INTERNAL_ERROR =
            Pattern.compile("(INTERNAL|FATAL|Connection|TransactionContext) Error");

    private static final String ERROR_WITHOUT_CAUSE = "Invalid result set";

    private DuckDbErrors() {}

    public static RuntimeException translate(SQLException failed) {
        String message = String.valueOf(failed.getMessage());
        if (message.startsWith("Out of Memory Error")) {
            return new OutOfResources(
                    TOO_LARGE,
                    "The query needs more memory than HD_MCP_MEMORY and HD_MCP_SPILL allow."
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

    /**
     * Runs a query. When a streamed statement fails before its first row, the driver loses the error message. The
     * driver's chunk API keeps the message but cannot read lists or structs, so the statement is run again through that
     * API only to obtain the error.
     */
    static ResultSet executeQuery(Connection connection, Statement statement, String sql) throws SQLException {
        try {
            return statement.executeQuery(sql);
        } catch (SQLException failed) {
            if (!String.valueOf(failed.getMessage()).endsWith(ERROR_WITHOUT_CAUSE)) {
                throw failed;
            }
        }
        try (DuckDBPreparedStatement again =
                        connection.unwrap(DuckDBConnection.class).prepare(sql);
                DuckDBChunkedResult chunks = again.query()) {
            while (chunks.nextChunk()) {
                // Only the error is wanted.
            }
        }
        throw new OutOfResources(
                BUSY,
                "The query failed with an error that did not recur, which can happen when memory is briefly short. Try again.");
    }

    /** Throws if the error is that the export's file could not be written. */
    static void checkWritten(SQLException failed, ExportFile file) {
        String message = String.valueOf(failed.getMessage());
        if (message.startsWith("IO Error") && message.contains(file.path())) {
            LOG.warn("An export could not be written to HD_MCP_SPILL_DIR: {}", Failure.quote(message));
            throw new Failure(
                    TOO_LARGE,
                    "The export could not be written to HD_MCP_SPILL_DIR (" + SegmentWriter.systemReason(message)
                            + "). Select less, use the format parquet, or ask the operator to free space in that folder.");
        }
    }

    static Failure unreadableSegment() {
        return new Failure(
                NO_FETCH,
                "The files that hold this fetch have been damaged or deleted. Fetch again with execute_hd_query.");
    }
}
