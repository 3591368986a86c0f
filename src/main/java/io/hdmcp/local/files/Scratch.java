package io.hdmcp.local.files;

import static java.util.stream.Collectors.joining;

import io.hdmcp.failure.SetupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A DuckDB of its own in a private folder, in which one file is taken apart. Every method blocks. */
final class Scratch implements AutoCloseable {
    private final Path folder;
    private final Connection connection;

    Scratch(ZoneId zone, long memoryBytes) throws IOException, SQLException {
        String zoneName = zoneName(zone);
        folder = Files.createTempDirectory("hd-mcp-import-");
        // For an exit in the middle of the import.
        folder.toFile().deleteOnExit();
        Properties options = new Properties();
        options.setProperty("memory_limit", memoryBytes + "B");
        options.setProperty("temp_directory", folder.toString());
        options.setProperty("autoinstall_known_extensions", "false");
        options.setProperty("jdbc_stream_results", "true");
        connection = DriverManager.getConnection("jdbc:duckdb:", options);
        execute("SET Calendar = 'gregorian'");
        execute("SET TimeZone = " + literal(zoneName));
    }

    /** DuckDB knows fixed offsets only by their zone names, in which the sign is reversed. */
    private static String zoneName(ZoneId zone) {
        if (!(zone.normalized() instanceof ZoneOffset offset)) {
            return zone.getId();
        }
        if (offset.getTotalSeconds() % 3600 != 0) {
            throw new SetupException("--time-zone takes whole hours, such as +01:00, or a name, such as Asia/Kolkata.");
        }
        return "Etc/GMT%+d".formatted(-offset.getTotalSeconds() / 3600);
    }

    static String literal(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    /** A call that reads the file exactly as told. Left to guess, DuckDB skips rows that do not fit its guess. */
    static String readCsv(Path path, String delimiter, String quote, int columns) {
        String exactPath = path.toAbsolutePath().toString().replaceAll("[*?\\[]", "[$0]");
        String names = IntStream.range(0, columns)
                .mapToObj(i -> RawTable.column(i) + ": 'VARCHAR'")
                .collect(joining(", "));
        return "read_csv(%s, auto_detect = false, header = false, hive_partitioning = false, delim = %s, quote = %3$s, escape = %3$s, columns = {%4$s})"
                .formatted(literal(exactPath), literal(delimiter), literal(quote), names);
    }

    /** A call that gives each line whole, as column 0. */
    static String readLines(Path path) {
        return readCsv(path, "\u0001", "", 1);
    }

    void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** The first row as text, or an empty list. */
    List<@Nullable String> firstRow(String sql) throws SQLException {
        try (ResultSet rows = query(sql)) {
            List<@Nullable String> row = new ArrayList<>();
            int columns = rows.next() ? rows.getMetaData().getColumnCount() : 0;
            for (int i = 1; i <= columns; i++) {
                row.add(rows.getString(i));
            }
            return row;
        }
    }

    Optional<String> firstValue(String sql) throws SQLException {
        List<@Nullable String> row = firstRow(sql + " LIMIT 1");
        return row.isEmpty() ? Optional.empty() : Optional.ofNullable(row.get(0));
    }

    List<String> values(String sql) throws SQLException {
        try (ResultSet rows = query(sql)) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(rows.getString(1));
            }
            return values;
        }
    }

    /** Closing the result closes its statement. */
    ResultSet query(String sql) throws SQLException {
        Statement statement = connection.createStatement();
        statement.closeOnCompletion();
        return statement.executeQuery(sql);
    }

    @Override
    public void close() throws SQLException, IOException {
        connection.close();
        Files.deleteIfExists(folder);
    }
}
