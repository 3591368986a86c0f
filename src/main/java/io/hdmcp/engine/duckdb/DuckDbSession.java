package io.hdmcp.engine.duckdb;

import static java.util.Objects.requireNonNull;

import io.hdmcp.engine.address.AddressLookups;
import io.hdmcp.engine.result.ExportFile;
import io.hdmcp.engine.result.ResultOutput;
import io.hdmcp.engine.result.ResultReader;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.engine.result.RowBatch;
import io.hdmcp.engine.result.RowLimits;
import io.hdmcp.model.Dataset;
import io.hdmcp.runtime.Jdbc;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.parse.SqlParser;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;

/**
 * One fetch's two connections: one that plans statements without the records, and one that runs them. Every public
 * method blocks.
 */
public final class DuckDbSession {
    static final String STREAM_RESULTS_SETTING = "jdbc_stream_results";

    private final SchemaOnlyPlanner planner;
    private final DuckDBConnection planning;
    private final DuckDBConnection connection;
    private final List<NativeConnection> nativeConnections;
    private final SqlParser parser;
    private final FetchTables tables;
    private final AddressLookups lookups;
    private boolean streaming;

    public DuckDbSession(DuckDbInstance database, SchemaOnlyPlanner planner, TableCache.Share cache)
            throws SQLException {
        this.planner = planner;
        this.lookups = database.lookups;
        this.planning = planner.connect();
        this.connection = database.connect();
        this.nativeConnections = List.of(new NativeConnection(planning), new NativeConnection(connection));
        this.parser = new DuckDbParser(planning);
        this.tables = new FetchTables(connection, cache);
    }

    public SqlParser parser() {
        return parser;
    }

    public FetchTables tables() {
        return tables;
    }

    /** Runs the query. The rows go to {@code out}, unless {@code output} is a file. */
    public ResultSummary evaluate(ExecutableStatement query, ResultOutput output, Consumer<RowBatch> out)
            throws SQLException {
        tables.prepareToRead();
        return output instanceof RowLimits limits ? read(query, limits, out) : export(query, (ExportFile) output);
    }

    /** Passes the rows within {@code limits} to {@code out}, and counts the rest. */
    private ResultSummary read(ExecutableStatement query, RowLimits limits, Consumer<RowBatch> out)
            throws SQLException {
        // Results are streamed because they may not fit in memory. A query with a small LIMIT is the exception, because
        // streaming would make it a third slower.
        setStreaming(!query.hasSmallLimit());
        // A prepared statement would be planned twice.
        try (IndexedStatement indexed = newIndexedStatement();
                Statement statement = connection.createStatement();
                ResultSet rows = DuckDbErrors.executeQuery(connection, statement, indexed.prepare(query, parser))) {
            return ResultReader.read(rows, query.localTimeColumns(), limits, out);
        }
    }

    private ResultSummary export(ExecutableStatement query, ExportFile file) throws SQLException {
        // With streaming, the driver would lose the message of an error.
        setStreaming(false);
        try (IndexedStatement indexed = newIndexedStatement();
                Statement copy = connection.createStatement()) {
            String sql = indexed.prepare(query, parser);
            List<ResultSummary.Column> columns = columnsOf(connection, sql);
            long rows = copy.executeLargeUpdate(
                    ExportStatement.of(sql, columns, query.localTimeColumns(), tables.totalRows(), file));
            return new ResultSummary(columns, rows, false);
        } catch (SQLException failed) {
            DuckDbErrors.checkWritten(failed, file);
            throw failed;
        }
    }

    private void setStreaming(boolean wanted) throws SQLException {
        if (streaming != wanted) {
            Jdbc.execute(connection, "SET SESSION " + STREAM_RESULTS_SETTING + " = " + wanted);
            streaming = wanted;
        }
    }

    private IndexedStatement newIndexedStatement() {
        return new IndexedStatement(connection, lookups, tables.asRead());
    }

    public List<String> availableLookups() {
        return lookups.databases().available();
    }

    /**
     * Reloads the address databases that the statement needs, and throws if one is missing. The optimiser needs them,
     * because it evaluates lookups whose argument is a constant.
     */
    public void prepareLookups(ExecutableStatement query) {
        lookups.databases().prepareFor(query.functions());
    }

    /** Runs a caller's query and returns its first column, which must hold only a few strings and no NULL. */
    public List<String> readColumn(ExecutableStatement query) {
        try (IndexedStatement indexed = newIndexedStatement()) {
            tables.prepareToRead();
            return readTexts(indexed.prepare(query, parser)).stream()
                    .map(row -> requireNonNull(row.get(0)))
                    .toList();
        } catch (SQLException failed) {
            throw DuckDbErrors.translate(failed);
        }
    }

    /** Runs a query that has few rows, and returns every value as a string, or null for SQL NULL. */
    public List<List<@Nullable String>> readTexts(String sql) {
        List<List<@Nullable String>> texts = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            tables.prepareToRead();
            ResultSet rows = DuckDbErrors.executeQuery(connection, statement, sql);
            int columns = rows.getMetaData().getColumnCount();
            while (rows.next()) {
                List<@Nullable String> row = new ArrayList<>();
                for (int column = 1; column <= columns; column++) {
                    row.add(rows.getString(column));
                }
                texts.add(row);
            }
            return texts;
        } catch (SQLException failed) {
            throw DuckDbErrors.translate(failed);
        }
    }

    /** Returns the statement's plan without running it. The plan does not depend on the fetched records. */
    public ExplainPlan explain(String sql, List<Dataset> datasets) throws SQLException, IOException {
        try (Connection empty = planner.connectWithEmptyTables(datasets);
                PreparedStatement statement = empty.prepareStatement("EXPLAIN (FORMAT JSON) " + sql);
                ResultSet plan = statement.executeQuery()) {
            return ExplainPlan.read(plan, tables::datasetWithSegmentIn);
        }
    }

    /** Returns the columns of the statement's result, without running it. */
    public List<ResultSummary.Column> describe(String sql, List<Dataset> datasets) throws SQLException {
        try (Connection empty = planner.connectWithEmptyTables(datasets)) {
            return columnsOf(empty, sql);
        }
    }

    private static List<ResultSummary.Column> columnsOf(Connection connection, String sql) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            return ResultReader.columnsOf(statement.getMetaData());
        }
    }

    /** Runs the statement, discards its rows, and returns its plan with row counts and timings. */
    public ExplainPlan analyze(ExecutableStatement query) throws SQLException, IOException {
        tables.prepareToRead();
        try (IndexedStatement indexed = newIndexedStatement();
                Statement statement = connection.createStatement();
                ResultSet plan = DuckDbErrors.executeQuery(
                        connection, statement, "EXPLAIN (ANALYZE, FORMAT JSON) " + indexed.prepare(query, parser))) {
            return ExplainPlan.read(plan, tables::datasetWithSegmentIn);
        }
    }

    public void interrupt() {
        nativeConnections.forEach(NativeConnection::interrupt);
    }

    public void close() throws SQLException {
        try (planning;
                connection) {
            tables.close();
        }
    }
}
