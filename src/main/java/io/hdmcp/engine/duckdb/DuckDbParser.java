package io.hdmcp.engine.duckdb;

import io.hdmcp.model.Dataset;
import io.hdmcp.sql.parse.SqlParser;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Calls DuckDB's parser and binder through its JSON functions, passing the caller's SQL as a parameter. Statements are
 * bound against empty tables, so no plan or error can reveal a segment's path.
 */
final class DuckDbParser implements SqlParser {
    private final Connection connection;
    private final Map<String, Dataset> declaredByName = new HashMap<>();

    /** Closed with the connection. */
    private final Map<String, PreparedStatement> prepared = new HashMap<>();

    /** {@code connection} must come from the {@link SchemaOnlyPlanner}. */
    DuckDbParser(Connection connection) {
        this.connection = connection;
    }

    @Override
    public String parse(String sql) {
        return call("SELECT json_serialize_sql(?::VARCHAR)", sql);
    }

    @Override
    public String print(String tree) {
        return call("SELECT json_deserialize_sql(?::JSON)", tree);
    }

    @Override
    public String bind(String sql, List<Dataset> datasets) {
        declare(datasets);
        return call("SELECT json_serialize_plan(?::VARCHAR, optimize := false, skip_null := true)::VARCHAR", sql);
    }

    @Override
    public String optimize(String sql, List<Dataset> datasets) {
        declare(datasets);
        return call("SELECT json_serialize_plan(?::VARCHAR, optimize := true, skip_null := true)::VARCHAR", sql);
    }

    private void declare(List<Dataset> datasets) {
        try {
            for (Dataset dataset : datasets) {
                if (!dataset.equals(declaredByName.get(dataset.name()))) {
                    SchemaOnlyPlanner.declare(connection, dataset);
                    declaredByName.put(dataset.name(), dataset);
                }
            }
        } catch (SQLException failed) {
            throw DuckDbErrors.translate(failed);
        }
    }

    private String call(String function, String argument) {
        try {
            PreparedStatement statement = prepared.remove(function);
            if (statement == null) {
                statement = connection.prepareStatement(function);
            }
            String result = call(statement, argument);
            // The statement returns to the cache only on success, because the driver closes a statement that fails.
            prepared.put(function, statement);
            return result;
        } catch (SQLException failed) {
            throw DuckDbErrors.translate(failed);
        }
    }

    private static String call(PreparedStatement statement, String argument) throws SQLException {
        statement.setString(1, argument);
        try (ResultSet result = statement.executeQuery()) {
            result.next();
            return result.getString(1);
        }
    }
}
