package io.hdmcp.engine.duckdb;

import io.hdmcp.engine.address.AddressLookups;
import io.hdmcp.engine.address.PrefixFunctions;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.runtime.Jdbc;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.parse.SqlParser;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/**
 * Produces a statement's final SQL, and builds the prefix indexes that the SQL searches. The indexes are released by
 * {@link #close}. The methods block.
 */
final class IndexedStatement implements AutoCloseable {
    /** With fewer prefixes than this, comparing each address with every prefix is as fast as an index. */
    private static final int MIN_PREFIXES = 16;

    /** A list with this many rows or more is not indexed, and the join runs as written. */
    private static final int MAX_PREFIXES = 2_000_000;

    private final Connection connection;
    private final AddressLookups lookups;
    private final List<Dataset> tables;
    private final List<PrefixFunctions.Shared> indexes = new ArrayList<>();

    IndexedStatement(Connection connection, AddressLookups lookups, List<Dataset> tables) {
        this.connection = connection;
        this.lookups = lookups;
        this.tables = tables;
    }

    /** Builds the indexes, and returns the SQL to run. */
    String prepare(ExecutableStatement statement, SqlParser parser) throws SQLException {
        lookups.databases().prepareFor(statement.functions());
        if (statement.usesNetworks()) {
            Jdbc.execute(
                    connection,
                    "SET VARIABLE " + PrefixFunctions.NETWORKS_VARIABLE + " = "
                            + keep(lookups.prefixes().share(statement.networks())));
        }
        return statement.withHashJoins(parser, tables, this::indexOf);
    }

    private OptionalLong indexOf(String query) {
        List<Prefix> prefixes = new ArrayList<>();
        int count = 0;
        try (Statement statement = connection.createStatement();
                ResultSet rows = DuckDbErrors.executeQuery(
                        connection,
                        statement,
                        "SELECT net::VARCHAR FROM (" + query + ") t(net) WHERE net IS NOT NULL LIMIT "
                                + MAX_PREFIXES)) {
            for (; rows.next(); count++) {
                Prefix.parse(rows.getString(1)).ifPresent(prefixes::add);
            }
        } catch (SQLException failed) {
            throw DuckDbErrors.translate(failed);
        }
        return prefixes.size() < MIN_PREFIXES || count == MAX_PREFIXES
                ? OptionalLong.empty()
                : OptionalLong.of(keep(lookups.prefixes().share(prefixes)));
    }

    private long keep(PrefixFunctions.Shared index) {
        indexes.add(index);
        return index.number;
    }

    @Override
    public void close() {
        indexes.forEach(PrefixFunctions.Shared::close);
    }
}
