package io.hdmcp.engine;

import io.hdmcp.sql.SqlParser;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** DuckDB's parser and binder, reached through its JSON functions. The SQL goes in as a value. */
record EngineParser(Connection connection) implements SqlParser {

    @Override
    public String parse(String sql) {
        return call("SELECT json_serialize_sql(?::VARCHAR)::VARCHAR", sql);
    }

    @Override
    public String print(String tree) {
        return call("SELECT json_deserialize_sql(?::JSON)", tree);
    }

    @Override
    public String bind(String sql) {
        return call("SELECT json_serialize_plan(?::VARCHAR, optimize := false, skip_null := true)::VARCHAR", sql);
    }

    private String call(String function, String argument) {
        try (PreparedStatement statement = connection.prepareStatement(function)) {
            statement.setString(1, argument);
            try (ResultSet result = statement.executeQuery()) {
                result.next();
                return result.getString(1);
            }
        } catch (SQLException failed) {
            throw EngineErrors.translate(failed);
        }
    }
}
