package io.hdmcp.engine.duckdb;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static java.util.stream.Collectors.joining;

import io.hdmcp.engine.result.ResultReader;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.engine.result.RowSink;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.RecordChunk;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Crypto;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.parse.SqlParser;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.duckdb.DuckDBChunkedResult;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBPreparedStatement;

/** One connection and its TEMP tables, which no other connection can see. Every public method blocks. */
public final class DuckDbSession {
    static final String STREAM_RESULTS_SETTING = "jdbc_stream_results";

    private static final String ERROR_WITHOUT_CAUSE = "Invalid result set";
    /** Random, so that no dataset has the name. */
    private static final String CHUNK_VIEW = "chunk_" + Crypto.randomHex();

    private final DuckDBConnection connection;
    private final SchemaOnlyPlanner planner;
    private final SqlParser parser;
    private final BufferAllocator arrowMemory;
    private final NativeConnection nativeConnection;

    private boolean streaming;

    /** What an insert added. */
    public record InsertResult(long records, long bytes) {}

    public DuckDbSession(DuckDBConnection connection, SchemaOnlyPlanner planner, BufferAllocator arrowMemory) {
        this.planner = planner;
        this.parser = new DuckDbParser(connection, planner);
        this.connection = connection;
        this.arrowMemory = arrowMemory;
        this.nativeConnection = new NativeConnection(connection);
    }

    public SqlParser parser() {
        return parser;
    }

    /** Makes the dataset's table, empty, in place of any that it had. */
    public void createTable(Dataset dataset) throws SQLException {
        update(createTableSql(SqlNames.quoted(dataset.name()), dataset));
    }

    static String createTableSql(String table, Dataset dataset) {
        String columns = dataset.fields().stream()
                .map(field -> SqlNames.quoted(field.name()) + " " + field.engineType())
                .collect(joining(", "));
        return "CREATE OR REPLACE TEMP TABLE " + table + " (" + columns + ")";
    }

    /** Adds those of the chunk's records that lie in the window. */
    public InsertResult insert(Dataset dataset, RecordChunk chunk, TimeWindow window) throws SQLException, IOException {
        try (BufferAllocator memory = arrowMemory.newChildAllocator("chunk", 0, Long.MAX_VALUE);
                ArrowChunkReader columns = new ArrowChunkReader(memory, dataset);
                ArrowArrayStream stream = ArrowArrayStream.allocateNew(memory)) {
            long textBytes = columns.fill(chunk);
            Data.exportArrayStream(memory, columns, stream);
            try {
                connection.registerArrowStream(CHUNK_VIEW, stream);
                long records = update("INSERT INTO %s FROM %s WHERE %s"
                        .formatted(SqlNames.quoted(dataset.name()), CHUNK_VIEW, windowPredicate(dataset, window)));
                update("DROP VIEW " + CHUNK_VIEW);
                return new InsertResult(
                        records,
                        records * TableMemoryEstimate.recordBytes(dataset) + textBytes * records / chunk.count());
            } finally {
                // DuckDB releases the stream only if it got as far as scanning it.
                if (stream.snapshot().release != 0) {
                    stream.release();
                }
            }
        }
    }

    private static String windowPredicate(Dataset dataset, TimeWindow window) {
        Field time = dataset.timeField();
        if (time == null) {
            return "true";
        }
        String column = ArrowChunkReader.columnName(dataset.fields().indexOf(time));
        String bound = time.isTimestamp() ? "TIMESTAMP '%2$s'" : "%1$d";
        Function<Long, String> literal = seconds -> bound.formatted(seconds, Instant.ofEpochSecond(seconds));
        Long start = window.start();
        return column + " < " + literal.apply(window.end())
                + (start == null ? "" : " AND " + column + " >= " + literal.apply(start));
    }

    /** Gives {@code sink} the rows that it wants, and counts the rest. */
    public ResultSummary evaluate(ExecutableStatement query, RowSink sink) throws SQLException, IOException {
        // A whole result may not fit in memory, but streaming adds a third to the cost of a small query.
        if (streaming == query.hasSmallLimit()) {
            update("SET SESSION " + STREAM_RESULTS_SETTING + " = " + !streaming);
            streaming = !streaming;
        }
        // A prepared statement would be planned twice.
        try (Statement statement = connection.createStatement();
                ResultSet rows = executeQuery(statement, query.sql())) {
            return ResultReader.read(rows, sink);
        }
    }

    /** The plan for any records, without running it. */
    public ExplainPlan explain(String sql, List<Dataset> datasets) throws SQLException, IOException {
        try (Connection planning = planner.connectWithEmptyTables(datasets);
                PreparedStatement statement = planning.prepareStatement("EXPLAIN (FORMAT JSON) " + sql);
                ResultSet plan = statement.executeQuery()) {
            return ExplainPlan.read(plan);
        }
    }

    /** Runs the statement, and keeps only the measurements. */
    public ExplainPlan analyze(String sql) throws SQLException, IOException {
        String explain = "EXPLAIN (ANALYZE, FORMAT JSON) " + sql;
        try (Statement statement = connection.createStatement();
                ResultSet plan = executeQuery(statement, explain)) {
            return ExplainPlan.read(plan);
        }
    }

    /**
     * When a streamed statement fails before its first rows, the driver loses the message. Its chunk interface keeps
     * it, but cannot read lists or structs, so the statement runs there a second time only to fail.
     */
    private ResultSet executeQuery(Statement statement, String sql) throws SQLException {
        try {
            return statement.executeQuery(sql);
        } catch (SQLException failed) {
            if (!String.valueOf(failed.getMessage()).endsWith(ERROR_WITHOUT_CAUSE)) {
                throw failed;
            }
        }
        try (DuckDBPreparedStatement again = connection.prepare(sql);
                DuckDBChunkedResult chunks = again.query()) {
            while (chunks.nextChunk()) {
                // Only the error is wanted.
            }
        }
        throw new Failure(
                BUSY,
                "The engine failed on this query once but not twice, as when memory is briefly short. Try again.");
    }

    private long update(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            return statement.executeLargeUpdate(sql);
        }
    }

    public void interrupt() {
        nativeConnection.interrupt();
    }

    public void close() throws SQLException {
        connection.close();
    }
}
