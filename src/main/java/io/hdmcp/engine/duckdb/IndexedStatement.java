package io.hdmcp.engine.duckdb;

import static java.util.stream.Collectors.joining;

import io.hdmcp.engine.address.AddressLookups;
import io.hdmcp.engine.address.PrefixFunctions;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.runtime.Jdbc;
import io.hdmcp.sql.ExecutableStatement;
import io.hdmcp.sql.parse.SqlParser;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** A statement's final SQL, with the indexes of prefixes that it searches. Those last until it is closed. Its methods block. */
final class IndexedStatement implements AutoCloseable {
    /** A longer column is no list, and its index would take more memory than it saves time. */
    private static final int MAX_PREFIXES = 2_000_000;

    private final Connection connection;
    private final AddressLookups lookups;
    private final List<Dataset> tables;
    private final List<PrefixFunctions.Shared> indexes = new ArrayList<>();
    private final Map<String, OptionalLong> indexByColumn = new HashMap<>();

    IndexedStatement(Connection connection, AddressLookups lookups, List<Dataset> tables) {
        this.connection = connection;
        this.lookups = lookups;
        this.tables = tables;
    }

    /** Gives the SQL to run. */
    String prepare(ExecutableStatement statement, SqlParser parser) throws SQLException {
        lookups.databases().prepareFor(statement.functions());
        if (statement.usesNetworks()) {
            Jdbc.execute(
                    connection,
                    "SET VARIABLE " + PrefixFunctions.NETWORKS_VARIABLE + " = "
                            + keep(lookups.prefixes().share(statement.networks())));
        }
        return statement.withHashJoins(parser, tables, column -> indexByColumn.computeIfAbsent(column, this::indexOf));
    }

    private OptionalLong indexOf(String column) {
        String texts = tables.stream()
                .flatMap(table -> table.fields().stream()
                        .filter(field -> field.sqlType() == SqlType.VARCHAR
                                && SqlNames.foldCase(field.name()).equals(column))
                        .map(field ->
                                "SELECT " + SqlNames.quoted(field.name()) + " FROM " + SqlNames.quoted(table.name())))
                .collect(joining(" UNION ALL "));
        if (texts.isEmpty()) {
            return OptionalLong.empty();
        }
        List<Prefix> prefixes = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("SELECT DISTINCT * FROM (" + texts
                        + ") t(text) WHERE text IS NOT NULL LIMIT " + MAX_PREFIXES)) {
            while (rows.next()) {
                Prefix.parse(rows.getString(1)).ifPresent(prefixes::add);
            }
        } catch (SQLException failed) {
            throw DuckDbErrors.translate(failed);
        }
        return prefixes.isEmpty()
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
