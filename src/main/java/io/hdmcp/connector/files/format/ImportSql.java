package io.hdmcp.connector.files.format;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.hdmcp.model.SqlNames;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The SQL and JDBC calls that the readers of files share. */
final class ImportSql {
    private ImportSql() {}

    /** DuckDB would take some names for patterns. */
    static String pathLiteral(Path path) {
        return SqlNames.literal(path.toAbsolutePath().toString().replaceAll("[*?\\[]", "[$0]"));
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
                        SqlNames.literal(delimiter),
                        SqlNames.literal(quote),
                        names);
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
}
