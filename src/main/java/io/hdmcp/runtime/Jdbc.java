package io.hdmcp.runtime;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;

/** Blocking JDBC calls that the engine and the import of files share. */
public final class Jdbc {
    private Jdbc() {}

    /** Runs SQL whose result is not needed. */
    public static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
