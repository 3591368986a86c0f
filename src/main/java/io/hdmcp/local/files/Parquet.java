package io.hdmcp.local.files;

import io.hdmcp.schema.Names;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;

/** Cuts a Parquet file into pieces of whole row groups. Its structs are flattened, and its lists become JSON. */
final class Parquet {
    static final String NAME = "Parquet";
    private static final long CHUNK_ROWS = 200_000;

    private Parquet() {}

    static List<Piece> chunks(Connection duckdb, Path path, ReadOptions options) throws SQLException {
        String file = Scratch.pathLiteral(path);
        String all = "read_parquet(" + file + ", hive_partitioning = false)";
        List<Cell> sources = columnSources(duckdb, all, "", "", options);
        List<Piece> chunks = new ArrayList<>();
        List<List<String>> groups = Scratch.rows(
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

    private static Piece chunk(Path path, String all, List<Cell> sources, long first, long end) {
        return new Piece(
                all + " WHERE file_row_number >= " + first + " AND file_row_number < " + end,
                sources,
                end - first,
                row -> path + ", row " + (first + row + 1),
                false);
    }

    /** {@code struct} and {@code prefix} are empty, or end in their separators. */
    private static List<Cell> columnSources(
            Connection duckdb, String all, String struct, String prefix, ReadOptions options) throws SQLException {
        List<Cell> sources = new ArrayList<>();
        String inner = struct.isEmpty() ? "*" : "unnest(" + struct.substring(0, struct.length() - 1) + ")";
        for (List<String> column : Scratch.rows(
                duckdb, "SELECT column_name, column_type FROM (DESCRIBE SELECT " + inner + " FROM " + all + ")")) {
            String value = struct + Names.quoted(column.get(0));
            String name = prefix + Names.identifier(column.get(0));
            String type = column.get(1);
            if (type.matches("(?s)STRUCT\\(.*\\)")) {
                sources.addAll(columnSources(duckdb, all, value + ".", name + "_", options));
            } else {
                sources.add(columnSource(name, value, type, options));
            }
        }
        return sources;
    }

    private static Cell columnSource(String name, String value, String type, ReadOptions options) {
        String text = value + "::VARCHAR";
        return switch (type.matches("(?s).*]|MAP.*") ? "LIST" : type.replaceFirst("(?s)[(_ ].*", "")) {
            case "LIST" -> new Cell(name, "to_json(" + value + ")::VARCHAR", List.of(Kind.TEXT));
            case "BOOLEAN" -> new Cell(name, text, List.of(Kind.BOOLEAN, Kind.TEXT));
            case "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER" ->
                new Cell(name, text, Kind.INTEGERS, value + "::BIGINT", false);
            case "UBIGINT", "HUGEINT", "UHUGEINT" -> new Cell(name, text, Kind.INTEGERS);
            case "DECIMAL" -> new Cell(name, text, type.endsWith(",0)") ? Kind.INTEGERS : Kind.DECIMALS);
            case "FLOAT" -> new Cell(name, text, Kind.DECIMALS);
            case "DOUBLE" ->
                new Cell(name, text, Kind.DECIMALS, "CASE WHEN NOT isnan(%1$s) THEN %1$s END".formatted(value), false);
            case "DATE" -> new Cell(name, text, List.of(Kind.TIME, Kind.TEXT));
            case "TIMESTAMP" ->
                new Cell(
                        name,
                        text,
                        List.of(Kind.TIME, Kind.TEXT),
                        type.endsWith("ZONE") || options.zone().normalized().equals(ZoneOffset.UTC)
                                ? "epoch_us(" + value + ")"
                                : null,
                        false);
            default -> Cell.ofStrings(name, text, options);
        };
    }
}
