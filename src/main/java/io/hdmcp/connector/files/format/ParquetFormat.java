package io.hdmcp.connector.files.format;

import io.hdmcp.connector.files.column.ColumnSource;
import io.hdmcp.connector.files.column.FileChunk;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.connector.files.column.ReadOptions;
import io.hdmcp.model.SqlNames;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;

/** Cuts a Parquet file into chunks of whole row groups. Its structs are flattened, and its lists become JSON. */
public final class ParquetFormat {
    public static final String NAME = "Parquet";
    private static final long CHUNK_ROWS = 350_000;

    private ParquetFormat() {}

    public static List<FileChunk> chunks(Connection duckdb, Path path, ReadOptions options) throws SQLException {
        String file = ImportSql.pathLiteral(path);
        String all = "read_parquet(" + file + ", hive_partitioning = false)";
        List<ColumnSource> sources = columnSources(duckdb, all, "", "", options);
        List<FileChunk> chunks = new ArrayList<>();
        List<List<String>> groups = ImportSql.rows(
                duckdb,
                "SELECT DISTINCT row_group_id, row_group_num_rows FROM parquet_metadata(" + file + ") ORDER BY 1");
        long first = 0;
        long end = 0;
        for (List<String> group : groups) {
            end += Long.parseLong(group.get(1));
            if (end - first >= CHUNK_ROWS) {
                chunks.add(chunk(path, all, sources, first, end));
                first = end;
            }
        }
        if (end > first || chunks.isEmpty()) {
            chunks.add(chunk(path, all, sources, first, end));
        }
        return chunks;
    }

    private static FileChunk chunk(Path path, String all, List<ColumnSource> sources, long first, long end) {
        return new FileChunk(
                all + " WHERE file_row_number >= " + first + " AND file_row_number < " + end,
                sources,
                end - first,
                row -> path + ", row " + (first + row + 1),
                false);
    }

    /** {@code struct} and {@code prefix} are empty, or end in their separators. */
    private static List<ColumnSource> columnSources(
            Connection duckdb, String all, String struct, String prefix, ReadOptions options) throws SQLException {
        List<ColumnSource> sources = new ArrayList<>();
        String inner = struct.isEmpty() ? "*" : "unnest(" + struct.substring(0, struct.length() - 1) + ")";
        for (List<String> column : ImportSql.rows(
                duckdb, "SELECT column_name, column_type FROM (DESCRIBE SELECT " + inner + " FROM " + all + ")")) {
            String value = struct + SqlNames.quoted(column.get(0));
            String name = prefix + SqlNames.identifier(column.get(0));
            String type = column.get(1);
            if (type.matches("(?s)STRUCT\\(.*\\)")) {
                sources.addAll(columnSources(duckdb, all, value + ".", name + "_", options));
            } else {
                sources.add(columnSource(name, value, type, options));
            }
        }
        return sources;
    }

    private static ColumnSource columnSource(String name, String value, String type, ReadOptions options) {
        String text = value + "::VARCHAR";
        return switch (type.matches("(?s).*]|MAP.*") ? "LIST" : type.replaceFirst("(?s)[(_ ].*", "")) {
            case "LIST" -> new ColumnSource(name, "to_json(" + value + ")::VARCHAR", List.of(InferredType.TEXT));
            case "BOOLEAN" -> new ColumnSource(name, text, List.of(InferredType.BOOLEAN, InferredType.TEXT));
            case "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER" ->
                new ColumnSource(name, text, InferredType.INTEGERS, value + "::BIGINT", false);
            case "UBIGINT", "HUGEINT", "UHUGEINT" -> new ColumnSource(name, text, InferredType.INTEGERS);
            case "DECIMAL" ->
                new ColumnSource(name, text, type.endsWith(",0)") ? InferredType.INTEGERS : InferredType.DECIMALS);
            case "FLOAT" -> new ColumnSource(name, text, InferredType.DECIMALS);
            case "DOUBLE" ->
                new ColumnSource(
                        name,
                        text,
                        InferredType.DECIMALS,
                        "CASE WHEN NOT isnan(%1$s) THEN %1$s END".formatted(value),
                        false);
            case "DATE" -> new ColumnSource(name, text, List.of(InferredType.TIME, InferredType.TEXT));
            case "TIMESTAMP" ->
                new ColumnSource(
                        name,
                        text,
                        List.of(InferredType.TIME, InferredType.TEXT),
                        type.endsWith("ZONE") || options.zone().normalized().equals(ZoneOffset.UTC)
                                ? "epoch_us(" + value + ")"
                                : null,
                        false);
            default -> ColumnSource.ofStrings(name, text, options);
        };
    }
}
