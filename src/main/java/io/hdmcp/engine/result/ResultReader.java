package io.hdmcp.engine.result;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.error.Failure;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a result's columns and rows from the driver. */
public final class ResultReader {
    /**
     * Matches UUID, the storage type of addresses, in a type name. A struct field that is named UUID does not match,
     * because its own type follows it.
     */
    private static final Pattern UUID_TYPE = Pattern.compile("\\b" + SqlType.ADDRESS_STORAGE_TYPE + "(?=$|[,)\\[])");

    /**
     * The limit on the total length of column names and types. The row limits do not cover these, and the service keeps
     * them with each background result.
     */
    private static final int MAX_HEADER_CHARACTERS = 200_000;

    private ResultReader() {}

    /**
     * Reads a result. The columns in {@code localTimeColumns}, which are numbered from 0, are written without a time
     * zone.
     */
    public static ResultSummary read(
            ResultSet rows, Set<Integer> localTimeColumns, RowLimits limits, Consumer<RowBatch> out)
            throws SQLException {
        List<ResultSummary.Column> columns = columnsOf(rows.getMetaData());
        RowBatcher batcher = new RowBatcher(limits, out);
        // Reading a cell stops at the smaller limit, so that one huge list cannot fill the heap before it is truncated.
        long maxCellCharacters = Math.min(limits.maxBytes(), limits.maxRowBytes());
        long total = 0;
        boolean wanted = true;
        while (rows.next()) {
            total++;
            wanted = wanted && batcher.add(row(rows, columns, localTimeColumns, maxCellCharacters));
        }
        batcher.flush();
        return new ResultSummary(columns, total, batcher.hasTruncatedCells());
    }

    public static List<ResultSummary.Column> columnsOf(ResultSetMetaData described) throws SQLException {
        List<ResultSummary.Column> columns = new ArrayList<>();
        for (int i = 1; i <= described.getColumnCount(); i++) {
            String type = UUID_TYPE.matcher(described.getColumnTypeName(i)).replaceAll(SqlType.ADDRESS.name());
            columns.add(new ResultSummary.Column(described.getColumnLabel(i), type));
        }
        if (columns.stream()
                        .mapToLong(
                                column -> column.name().length() + column.type().length())
                        .sum()
                > MAX_HEADER_CHARACTERS) {
            throw new Failure(
                    TOO_LARGE,
                    "The names and types of the result's columns are longer than " + MAX_HEADER_CHARACTERS
                            + " characters together. Select fewer columns, or give them short names with AS.");
        }
        return columns;
    }

    private static ArrayNode row(
            ResultSet rows, List<ResultSummary.Column> columns, Set<Integer> localTimeColumns, long maxCellCharacters)
            throws SQLException {
        ArrayNode row = Json.array();
        for (int i = 1; i <= columns.size(); i++) {
            row.add(new JsonCellWriter(maxCellCharacters, localTimeColumns.contains(i - 1))
                    .json(value(rows, i, columns.get(i - 1))));
        }
        return row;
    }

    private static @Nullable Object value(ResultSet rows, int index, ResultSummary.Column column) throws SQLException {
        try {
            Object value = rows.getObject(index);
            if (value instanceof Timestamp) {
                // java.sql.Timestamp has no years before 1, and a different calendar before 1582.
                return rows.getObject(index, LocalDateTime.class);
            }
            return value instanceof String digits && column.type().equals("BIGNUM") ? new BigInteger(digits) : value;
        } catch (DateTimeException beyondJava) {
            throw new Failure(
                    INVALID_SQL,
                    "Column " + Failure.quote(column.name())
                            + " holds a time that cannot be shown, such as 24:00. Cast it to VARCHAR.");
        }
    }
}
