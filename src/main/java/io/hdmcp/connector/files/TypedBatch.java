package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.ColumnSource;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.connector.files.column.TimeColumn;
import io.hdmcp.connector.files.column.TypedColumn;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.error.SetupException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** Some rows of a chunk as typed values, checked and ready to be written. */
final class TypedBatch {

    /** Parquet needs one column. No column of a file has a space in its name. */
    private static final Field PLACEHOLDER = field("no values", FieldType.BOOLEAN);

    final List<ColumnSource> sources;
    final List<ColumnStatistics> statistics;
    final @Nullable ColumnSource timeColumn;
    final String location;
    final int rows;
    /** In Unix seconds. It is empty without a time column. */
    final LongSummaryStatistics times = new LongSummaryStatistics();

    private final List<TypedColumn> values;

    TypedBatch(
            String dataset,
            List<ColumnSource> sources,
            List<TypedColumn> values,
            @Nullable ColumnSource timeColumn,
            LongFunction<String> locationOfRow) {
        this.sources = sources;
        this.values = values;
        this.timeColumn = timeColumn;
        this.location = locationOfRow.apply(0);
        this.rows = values.get(0).isPresent.length;
        this.statistics = IntStream.range(0, values.size())
                .mapToObj(i -> ColumnStatistics.of(sources.get(i), values.get(i), locationOfRow))
                .toList();
        if (timeColumn != null) {
            TypedColumn micros = values.get(sources.indexOf(timeColumn));
            for (int row = 0; row < rows; row++) {
                if (!micros.isPresent[row]) {
                    throw TimeColumn.missingTimeError(locationOfRow.apply(row), timeColumn.name(), dataset);
                }
                times.accept(Math.floorDiv(micros.low[row], 1_000_000));
            }
        }
        checkTextLengths(locationOfRow);
    }

    private void checkTextLengths(LongFunction<String> locationOfRow) {
        long longestRow = statistics.stream()
                .filter(column -> column.textBytes() > 0)
                .mapToLong(ColumnStatistics::max)
                .sum();
        for (int row = 0; row < rows && longestRow > FileSnapshot.MAX_ROW_TEXT_BYTES; row++) {
            long bytes = 0;
            for (TypedColumn column : values) {
                bytes += column.inferredType == InferredType.TEXT
                        ? column.texts().length(row)
                        : 0;
            }
            if (bytes > FileSnapshot.MAX_ROW_TEXT_BYTES) {
                throw new SetupException(
                        locationOfRow.apply(row)
                                + ": its texts add up to more than 1 MB, which is the limit for a record. Shorten or remove it.");
            }
        }
    }

    List<InferredType> types() {
        return values.stream().map(column -> column.inferredType).toList();
    }

    /** Whether it can be written to the segment that {@code first} has begun. */
    boolean fitsAfter(TypedBatch first) {
        return types().equals(first.types())
                && Objects.equals(timeColumn, first.timeColumn)
                && IntStream.range(0, values.size()).allMatch(i -> isNarrow(i) || !first.isNarrow(i));
    }

    /** Most counters fit in 32 bits, which are read faster. */
    private boolean isNarrow(int column) {
        ColumnStatistics range = statistics.get(column);
        return range.type() == FieldType.INT64 && range.min() >= 0 && range.max() >> Integer.SIZE == 0;
    }

    /** A column that has had no value yet has no type, and is left out. It reads as NULL of whatever type it gets. */
    List<Field> fields() {
        List<Field> fields = new ArrayList<>();
        for (int i = 0; i < values.size(); i++) {
            FieldType type = isNarrow(i) ? FieldType.UINT32 : values.get(i).inferredType.fieldType;
            if (type != null) {
                fields.add(field(sources.get(i).name(), type));
            }
        }
        return fields.isEmpty() ? List.of(PLACEHOLDER) : fields;
    }

    private static Field field(String name, FieldType type) {
        return new Field(name, type, 0, type.bytes(), 0, null, "");
    }

    /** Fills a vector for each of the {@link #fields}. */
    void copyTo(VectorSchemaRoot batch) {
        Iterator<FieldVector> vectors = batch.getFieldVectors().iterator();
        values.stream()
                .filter(column -> column.inferredType.fieldType != null)
                .forEach(column -> column.copyTo(vectors.next()));
        vectors.forEachRemaining(placeholder -> ((BaseFixedWidthVector) placeholder).allocateNew(rows));
        batch.setRowCount(rows);
    }
}
