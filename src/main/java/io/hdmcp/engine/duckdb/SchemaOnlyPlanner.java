package io.hdmcp.engine.duckdb;

import static java.util.stream.Collectors.joining;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.sql.parse.SqlParser;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.duckdb.DuckDBConnection;

/**
 * Plans statements in a separate DuckDB instance that has only empty tables. The main instance would remove conditions
 * and whole scans from a plan, based on the records that it holds or on a table being empty. Thread-safe, and every
 * method blocks.
 */
public final class SchemaOnlyPlanner {
    /**
     * The optimisers that fold constants and push conditions down to the tables. unused_columns is left out, because
     * its plans cannot be serialised.
     */
    private static final Set<String> OPTIMIZERS = Set.of(
            "expression_rewriter",
            "filter_pullup",
            "filter_pushdown",
            "empty_result_pullup",
            "cte_filter_pusher",
            "cte_inlining",
            "deliminator",
            "outer_join_simplification");

    private final DuckDbInstance database;

    public SchemaOnlyPlanner(DuckDbInstance engine) throws SQLException {
        List<String> disabled = new ArrayList<>();
        try (Connection connection = engine.connect();
                Statement statement = connection.createStatement();
                ResultSet names = statement.executeQuery("FROM duckdb_optimizers()")) {
            while (names.next()) {
                disabled.add(names.getString("name"));
            }
        }
        disabled.removeAll(OPTIMIZERS);
        database = new DuckDbInstance(
                Map.of("disabled_optimizers", String.join(",", disabled), "threads", "1", "temp_directory", ""),
                List.of(),
                engine.lookups);
    }

    DuckDBConnection connect() throws SQLException {
        return database.connect();
    }

    /** Creates an empty table and a view for the dataset, as {@link SqlParser#optimize} describes. */
    static void declare(Connection connection, Dataset dataset) throws SQLException {
        String table = SqlNames.quoted(SqlParser.plannedTable(dataset));
        try (Statement setup = connection.createStatement()) {
            setup.execute(createTableSql(table, dataset));
            setup.execute("CREATE OR REPLACE TEMP VIEW %s AS FROM %s LIMIT %d"
                    .formatted(SqlNames.quoted(dataset.name()), table, 1L << 60));
        }
    }

    private static String createTableSql(String table, Dataset dataset) {
        return dataset.fields().stream()
                .map(field -> SqlNames.quoted(field.name()) + " " + field.engineType())
                .collect(joining(", ", "CREATE OR REPLACE TEMP TABLE " + table + " (", ")"));
    }

    /** Opens a connection that has an empty table for each dataset. */
    Connection connectWithEmptyTables(List<Dataset> datasets) throws SQLException {
        Connection connection = database.connect();
        try (Statement setup = connection.createStatement()) {
            for (Dataset dataset : datasets) {
                setup.execute(createTableSql(SqlNames.quoted(dataset.name()), dataset));
            }
        } catch (SQLException failed) {
            connection.close();
            throw failed;
        }
        return connection;
    }
}
