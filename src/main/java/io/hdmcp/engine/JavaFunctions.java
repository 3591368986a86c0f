package io.hdmcp.engine;

import io.hdmcp.sql.AddressFunctions;
import java.sql.Connection;
import java.sql.SQLException;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBFunctions;

/** Gives the engine the functions that the address macros call. */
final class JavaFunctions {
    private JavaFunctions() {}

    /** The text for one row, none of whose arguments is NULL. */
    private interface Body {
        String apply(DuckDBDataChunkReader arguments, long row);
    }

    static void register(Connection database) throws SQLException {
        register(
                database,
                AddressFunctions.PRINT,
                (in, row) -> AddressFunctions.print(in.vector(0).getUHugeInt(row)),
                DuckDBColumnType.UHUGEINT);
        register(
                database,
                AddressFunctions.FIRST,
                (in, row) -> AddressFunctions.first(in.vector(0).getString(row)),
                DuckDBColumnType.VARCHAR);
        register(
                database,
                AddressFunctions.LAST,
                (in, row) -> AddressFunctions.last(in.vector(0).getString(row)),
                DuckDBColumnType.VARCHAR);
        register(
                database,
                AddressFunctions.NETWORK,
                (in, row) -> AddressFunctions.network(
                        in.vector(0).getUHugeInt(row),
                        in.vector(1).getLong(row),
                        in.vector(2).getLong(row)),
                DuckDBColumnType.UHUGEINT,
                DuckDBColumnType.BIGINT,
                DuckDBColumnType.BIGINT);
    }

    private static void register(Connection database, String name, Body body, DuckDBColumnType... parameters)
            throws SQLException {
        DuckDBFunctions.scalarFunction()
                .withName(name)
                .withParameters(parameters)
                .withReturnType(String.class)
                .withVectorizedFunction((arguments, results) -> {
                    for (long row = 0; row < arguments.rowCount(); row++) {
                        if (hasNull(arguments, row)) {
                            results.setNull(row);
                        } else {
                            results.setString(row, body.apply(arguments, row));
                        }
                    }
                })
                .register(database);
    }

    private static boolean hasNull(DuckDBDataChunkReader arguments, long row) {
        for (long column = 0; column < arguments.columnCount(); column++) {
            if (arguments.vector(column).isNull(row)) {
                return true;
            }
        }
        return false;
    }
}
