package io.hdmcp.localhd.files;

import io.hdmcp.localhd.files.column.ColumnSource;
import io.hdmcp.localhd.files.column.InferredType;
import io.hdmcp.localhd.files.column.TextColumn;
import io.hdmcp.localhd.files.column.TimeColumn;
import io.hdmcp.localhd.files.column.TypedColumn;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.error.SetupException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.IntStream;

/** Writes columns of values to the cache as records, in the order of their minutes, so that a batch of any length is one run. */
final class Packer {
    static final int NO_TIME = -1;
    /** What is left of a frame is for the fields of other files. */
    static final int MAX_TEXT_BYTES = 1_000_000;

    private static final int ROW_BITS = 22;
    private static final long MINUTE_MICROS = 60_000_000;

    private final String dataset;
    private final List<ColumnSource> cells;
    private final TypedColumn[] values;
    private final int rows;
    private final LongFunction<String> places;

    Packer(String dataset, List<ColumnSource> cells, List<TypedColumn> values, LongFunction<String> places) {
        this.dataset = dataset;
        this.cells = cells;
        this.values = values.toArray(TypedColumn[]::new);
        this.rows = values.get(0).isPresent.length;
        this.places = places;
    }

    /** {@code time} is the place of the time column. */
    Segment into(Cache cache, int time) throws IOException {
        List<ColumnStatistics> columns = IntStream.range(0, values.length)
                .mapToObj(i -> ColumnStatistics.of(cells.get(i), values[i], places))
                .toList();
        Dataset layout = ColumnStatistics.layOut(
                dataset,
                "",
                columns,
                rows,
                time == NO_TIME ? null : cells.get(time).name(),
                0);
        Field[] fields = layout.fields().toArray(Field[]::new);
        Cache.Extent extent = cache.allocate((long) rows * layout.recordBytes()
                + IntStream.range(0, fields.length)
                        .filter(i -> fields[i].type() == FieldType.TEXT)
                        .mapToLong(i -> columns.get(i).textBytes())
                        .sum());
        RecordWriter writer = new RecordWriter(layout, extent::append);
        Runs.Builder runs = new Runs.Builder();
        for (long key : order(time)) {
            runs.add((key >> ROW_BITS) * 60, write(writer, fields, (int) (key & ((1 << ROW_BITS) - 1))));
        }
        writer.flush();
        return new Segment(
                places.apply(0),
                IntStream.range(0, values.length)
                        .mapToObj(i -> new Segment.Reading(
                                columns.get(i), cells.get(i).candidateTypes(), values[i].inferredType))
                        .toList(),
                layout,
                runs.build(),
                extent);
    }

    /** Each row's minute and number, in one long. */
    private long[] order(int time) {
        long[] keys = new long[rows];
        for (int row = 0; row < rows; row++) {
            if (time != NO_TIME && !values[time].isPresent[row]) {
                throw TimeColumn.missingTimeError(
                        places.apply(row), cells.get(time).name(), dataset);
            }
            keys[row] = (time == NO_TIME ? 0 : Math.floorDiv(values[time].low[row], MINUTE_MICROS) << ROW_BITS) | row;
        }
        Arrays.sort(keys);
        return keys;
    }

    /** Gives the record's size. */
    private int write(RecordWriter writer, Field[] fields, int row) throws IOException {
        writer.begin();
        long textBytes = 0;
        for (int i = 0; i < fields.length; i++) {
            TypedColumn column = values[i];
            if (column.isPresent[row] && column.inferredType != InferredType.TEXT) {
                writer.put(fields[i], column.low[row], column.high.length == 0 ? 0 : column.high[row]);
            } else if (column.isPresent[row]) {
                TextColumn texts = column.texts();
                textBytes += texts.length(row);
                if (textBytes > MAX_TEXT_BYTES) {
                    throw new SetupException(
                            places.apply(row)
                                    + ": its texts add up to more than 1 MB, which is the limit for a record. Shorten or remove it.");
                }
                writer.put(fields[i], ByteBuffer.wrap(texts.bytes, texts.starts[row], texts.length(row)));
            }
        }
        return writer.end();
    }
}
