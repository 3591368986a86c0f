package io.hdmcp.local.files;

import static java.util.stream.Collectors.joining;

import io.hdmcp.hd.wire.WireLimits;
import io.hdmcp.local.files.Columns.Column;
import io.hdmcp.local.store.Layout;
import io.hdmcp.local.store.Store;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Field;
import io.hdmcp.schema.FieldType;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a user's file into fixed-width records. The file itself is only ever read. */
public final class FileImport {
    private static final long MAX_BATCHES = 5000;
    private static final long[] BATCH_SECONDS = {60, 3600, 86_400, 30 * 86_400};

    private final Scratch scratch;
    private final DataFile file;

    private FileImport(Scratch scratch, DataFile file) {
        this.scratch = scratch;
        this.file = file;
    }

    /** Blocks. */
    public static Store load(DataFile file, TimeOptions times, long memoryBytes) {
        if (!Files.isRegularFile(file.path())) {
            throw file.problem(
                    Files.exists(file.path())
                            ? "it is not a regular file. --data takes one file at a time."
                            : "there is no such file.");
        }
        try (Scratch scratch = new Scratch(times.zone(), memoryBytes)) {
            return new FileImport(scratch, file).load(times.column());
        } catch (SQLException | IOException unreadable) {
            // What follows DuckDB's account of the fault is advice on options that the user does not have.
            String cause = String.valueOf(unreadable.getMessage())
                    .replaceFirst("(?s)\\s*Possible (fixes|Solution).*", "")
                    .replaceFirst(
                            "(?s).*state machine reached an invalid state.*",
                            "Its lines do not all end alike (LF or CRLF), or a quote is out of place.");
            throw file.problem("it cannot be read as CSV or a Zeek log. "
                    + cause.replaceAll("\\s*\\R\\s*", "; ").replaceAll("\\p{Cntrl}", " "));
        }
    }

    private Store load(@Nullable String timeColumn) throws SQLException, IOException {
        // Into a table, because a streamed query loses its error message.
        scratch.execute(
                "CREATE TABLE first_line AS FROM " + Scratch.readLines(file.path()) + " WHERE trim(c0) <> '' LIMIT 1");
        String firstLine = scratch.firstValue("FROM first_line").orElseThrow(() -> file.problem("it is empty."));
        RawTable table = ZeekFormat.beginsWith(firstLine)
                ? new ZeekFormat(scratch, file, firstLine).load()
                : CsvFormat.load(scratch, file, firstLine);
        Columns columns = new Columns(scratch, file, table);
        Column time = columns.chooseTime(timeColumn).orElse(null);
        Dataset dataset = layOut(columns.all(), time);
        String values = columns.all().stream().map(Column::converted).collect(joining(", "));
        String order = time == null ? "" : time.converted() + ", ";
        try (ResultSet rows = scratch.query("SELECT " + values + " FROM raw ORDER BY " + order + "rowid")) {
            return FileStore.write(dataset, rows);
        }
    }

    private Dataset layOut(List<Column> columns, @Nullable Column time) throws SQLException {
        List<Column> nullable = new ArrayList<>();
        for (Column column : columns) {
            if (number("count(*) - count(" + column.raw() + ")") > 0) {
                nullable.add(column);
            }
        }
        Layout layout = new Layout(nullable.size());
        Field timeField = null;
        for (Column column : columns) {
            FieldType type = narrowest(column);
            int width = type == FieldType.STRING
                    ? (int) Math.max(1, number("max(strlen(" + column.raw() + "))"))
                    : type.bytes();
            Field field = layout.add(column.name(), type, width, nullable.contains(column), null, "");
            timeField = column.equals(time) ? field : timeField;
        }
        Dataset dataset = layout.dataset(
                file.name(), "The file " + file.path().getFileName(), timeField, time == null ? 0 : batchSeconds(time));
        if (dataset.recordBytes() > WireLimits.RECORD_BYTES) {
            throw file.problem(
                    "the longest values of its columns add up to more than 1 MB, which is the limit for a record.");
        }
        return dataset;
    }

    private FieldType narrowest(Column column) throws SQLException {
        FieldType type = column.kind().type;
        if (type == FieldType.IPV6) {
            return number("count(*) FILTER (contains(" + column.raw() + ", ':'))") == 0 ? FieldType.IPV4 : type;
        }
        if (type != FieldType.INT64 || number("min(" + column.converted() + ")") < 0) {
            return type;
        }
        long largest = number("max(" + column.converted() + ")");
        return Stream.of(FieldType.UINT8, FieldType.UINT16, FieldType.UINT32)
                .filter(narrow -> largest >> (narrow.bytes() * Byte.SIZE) == 0)
                .findFirst()
                .orElse(type);
    }

    /** Fine enough that a short window moves little, and coarse enough that a long one lists quickly. */
    private long batchSeconds(Column time) throws SQLException {
        long spanSeconds = number("(max(%1$s) - min(%1$s)) // 1000000".formatted(time.converted()));
        return Arrays.stream(BATCH_SECONDS)
                .filter(seconds -> spanSeconds / seconds <= MAX_BATCHES)
                .findFirst()
                .orElse(BATCH_SECONDS[BATCH_SECONDS.length - 1]);
    }

    private long number(String aggregate) throws SQLException {
        return scratch.firstValue("SELECT " + aggregate + " FROM raw")
                .map(Long::parseLong)
                .orElse(0L);
    }
}
