package io.hdmcp.localhd.files.format;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.duckdb.DuckDBConnection;

/** A DuckDB of its own in a private folder, in which files are taken apart. Every method blocks. */
public final class ScratchDatabase implements AutoCloseable {
    private final Path folder;
    private final DuckDBConnection root;

    public ScratchDatabase(Path parent, long memoryBytes) throws IOException, SQLException {
        folder = Files.createTempDirectory(parent, "hd-mcp-import-");
        Properties settings = new Properties();
        settings.setProperty("memory_limit", memoryBytes + "B");
        settings.setProperty("temp_directory", folder.resolve("spill").toString());
        settings.setProperty("autoinstall_known_extensions", "false");
        // Each chunk has a thread of ours.
        settings.setProperty("threads", "1");
        root = (DuckDBConnection) DriverManager.getConnection("jdbc:duckdb:", settings);
        execute(root, "SET GLOBAL Calendar = 'gregorian'; SET GLOBAL TimeZone = 'UTC'");
    }

    public DuckDBConnection connect() throws SQLException {
        return root.duplicate();
    }

    public Path newFile() throws IOException {
        return Files.createTempFile(folder, "piece-", "");
    }

    static String literal(String text) {
        return text.contains("\0")
                ? "('" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "')"
                : "'" + text.replace("'", "''") + "'";
    }

    /** DuckDB would take some names for patterns. */
    static String pathLiteral(Path path) {
        return literal(path.toAbsolutePath().toString().replaceAll("[*?\\[]", "[$0]"));
    }

    /** A call that reads the file exactly as told, into the texts c0, c1 and so on. */
    static String readCsvSql(Path path, String delimiter, String quote, int columns) {
        String names = IntStream.range(0, columns)
                .mapToObj(i -> "c" + i + ": 'VARCHAR'")
                .collect(joining(", "));
        return "read_csv(%s, auto_detect = false, header = false, parallel = false, hive_partitioning = false, new_line = '\\n', max_line_size = %d, buffer_size = %d, delim = %s, quote = %5$s, escape = %5$s, columns = {%6$s})"
                .formatted(
                        pathLiteral(path),
                        2 * LineReader.MAX_BYTES,
                        2 * LineReader.MAX_BYTES + 1,
                        literal(delimiter),
                        literal(quote),
                        names);
    }

    static void execute(Connection duckdb, String sql) throws SQLException {
        try (Statement statement = duckdb.createStatement()) {
            statement.execute(sql);
        }
    }

    /** As text, with NULL as an empty one. */
    static List<List<String>> rows(Connection duckdb, String sql) throws SQLException {
        try (Statement statement = duckdb.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            List<List<String>> rows = new ArrayList<>();
            for (int columns = result.getMetaData().getColumnCount(); result.next(); ) {
                List<String> row = new ArrayList<>();
                for (int i = 1; i <= columns; i++) {
                    row.add(requireNonNullElse(result.getString(i), ""));
                }
                rows.add(row);
            }
            return rows;
        }
    }

    @Override
    public void close() throws SQLException, IOException {
        root.close();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }
}
