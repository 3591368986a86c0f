package io.hdmcp.connector.files.format;

import static java.util.stream.Collectors.joining;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.column.ColumnNames;
import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The columns of a Parquet file, and the SQL that reads it in ranges of whole row groups. Its structs are flattened. */
public record ParquetFile(Path path, List<Column> columns, List<Range> ranges) {
    public static final String NAME = "Parquet";

    private static final long RANGE_ROWS = 350_000;

    /**
     * One column, or one field of a struct.
     *
     * @param sql the expression that reads the value: as text, unless {@code binaryType} is set
     * @param binaryType the value's type if {@code sql} returns it as a 64-bit number, or null
     */
    public record Column(
            String name,
            String sql,
            DeclaredType declared,
            boolean isList,
            @Nullable InferredType binaryType) {}

    /** Rows are counted from 0, and {@code end} is not included. */
    public record Range(long first, long end) {}

    public static ParquetFile open(Connection duckdb, Path path, ReadOptions options) throws SQLException {
        List<Range> ranges = new ArrayList<>();
        long first = 0;
        long end = 0;
        for (List<String> group : rows(
                duckdb,
                "SELECT DISTINCT row_group_id, row_group_num_rows FROM parquet_metadata(" + literal(path)
                        + ") ORDER BY 1")) {
            end += Long.parseLong(group.get(1));
            if (end - first >= RANGE_ROWS) {
                ranges.add(new Range(first, end));
                first = end;
            }
        }
        if (end > first || ranges.isEmpty()) {
            ranges.add(new Range(first, end));
        }
        List<Column> columns = columns(duckdb, path, "", "", options);
        if (columns.isEmpty() || columns.size() > Dataset.MAX_FIELDS) {
            throw new SetupException(path + ": there must be 1 to " + Dataset.MAX_FIELDS + " columns.");
        }
        Set<String> taken = new HashSet<>();
        for (Column column : columns) {
            if (!taken.add(SqlNames.foldCase(column.name))) {
                throw new SetupException(
                        path + ": two columns would both be named " + Failure.quote(column.name) + ". Rename one.");
            }
        }
        return new ParquetFile(path, columns, ranges);
    }

    public String selectSql(Range range) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> columns.get(i).sql + " AS v" + i)
                .collect(joining(
                        ", ",
                        "SELECT ",
                        " FROM " + scanSql(path) + " WHERE file_row_number >= " + range.first
                                + " AND file_row_number < " + range.end));
    }

    private static String scanSql(Path path) {
        return "read_parquet(" + literal(path) + ", hive_partitioning = false)";
    }

    /** Returns the path as a SQL literal, escaping the characters that DuckDB would treat as a glob. */
    private static String literal(Path path) {
        return SqlNames.literal(path.toAbsolutePath().toString().replaceAll("[*?\\[]", "[$0]"));
    }

    /**
     * Lists the columns of a struct, or of the file. {@code struct} is the struct's SQL followed by a dot, and
     * {@code prefix} is its name followed by an underscore. Both are empty for the file.
     */
    private static List<Column> columns(Connection duckdb, Path path, String struct, String prefix, ReadOptions options)
            throws SQLException {
        List<Column> columns = new ArrayList<>();
        String inner = struct.isEmpty() ? "*" : "unnest(" + struct.substring(0, struct.length() - 1) + ")";
        for (List<String> column : rows(
                duckdb,
                "SELECT column_name, column_type FROM (DESCRIBE SELECT " + inner + " FROM " + scanSql(path) + ")")) {
            String value = struct + SqlNames.quoted(column.get(0));
            String name = prefix + SqlNames.identifier(column.get(0));
            String type = column.get(1);
            if (type.matches("(?s)STRUCT\\(.*\\)")) {
                columns.addAll(columns(duckdb, path, value + ".", name + "_", options));
            } else if (type.endsWith("]") || type.startsWith("MAP")) {
                String element = type.replaceFirst("\\[\\d*]$", "");
                DeclaredType declared = element.matches("(?s).*]|MAP.*|STRUCT.*")
                        ? DeclaredType.TEXT
                        : scalar(name, value, element, options).declared;
                columns.add(new Column(name, "to_json(" + value + ")::VARCHAR", declared, type.endsWith("]"), null));
            } else {
                columns.add(scalar(name, value, type, options));
            }
        }
        return columns;
    }

    private static Column scalar(String name, String value, String type, ReadOptions options) {
        Function<DeclaredType, Column> asText =
                declared -> new Column(name, value + "::VARCHAR", declared, false, null);
        String kind = type.replaceFirst("(?s)[(_ ].*", "");
        if (ColumnNames.isInstant(name) && kind.matches(".*INT.*|DOUBLE|DECIMAL|VARCHAR")) {
            return asText.apply(DeclaredType.JSON_VALUE);
        }
        return switch (kind) {
            case "BOOLEAN" -> asText.apply(DeclaredType.BOOLEAN);
            case "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER" ->
                new Column(name, value + "::BIGINT", DeclaredType.INTEGER, false, InferredType.INTEGER);
            case "UBIGINT", "HUGEINT", "UHUGEINT" -> asText.apply(DeclaredType.INTEGER);
            case "DECIMAL" -> asText.apply(type.endsWith(",0)") ? DeclaredType.INTEGER : DeclaredType.DECIMAL);
            case "FLOAT" -> asText.apply(DeclaredType.DECIMAL);
            case "DOUBLE" ->
                new Column(
                        name,
                        "CASE WHEN NOT isnan(%1$s) THEN %1$s END".formatted(value),
                        DeclaredType.DECIMAL,
                        false,
                        InferredType.DECIMAL);
            case "DATE" -> asText.apply(DeclaredType.TIME);
            case "TIMESTAMP" ->
                type.endsWith("ZONE") || options.zone().normalized().equals(ZoneOffset.UTC)
                        ? new Column(name, "epoch_us(" + value + ")", DeclaredType.TIME, false, InferredType.TIME)
                        : asText.apply(DeclaredType.TIME);
            default -> asText.apply(ColumnNames.isQuantity(name) ? DeclaredType.UNKNOWN : DeclaredType.STRING);
        };
    }

    /** Runs a query of two columns, and returns its rows as text. */
    private static List<List<String>> rows(Connection duckdb, String sql) throws SQLException {
        try (Statement statement = duckdb.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            List<List<String>> rows = new ArrayList<>();
            while (result.next()) {
                rows.add(List.of(result.getString(1), result.getString(2)));
            }
            return rows;
        }
    }
}
