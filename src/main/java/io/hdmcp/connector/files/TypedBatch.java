package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.RawBatch;
import io.hdmcp.connector.files.column.TypedColumn;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** Some rows of a chunk as typed values, ready to be written. */
final class TypedBatch {
    /**
     * Parquet needs at least one column. The name cannot clash, because imported column names never contain a space.
     */
    private static final Field PLACEHOLDER = field("no values", FieldType.BOOLEAN);

    final int rows;
    final List<ImportedSegment.Column> columns;
    final @Nullable String timeColumn;
    final Map<String, Long> timeVotes;

    /** The range of the rows' times in Unix seconds. Empty if there is no time column. */
    final LongSummaryStatistics times = new LongSummaryStatistics();
    /** The line numbers of the first and last rows. */
    final LongSummaryStatistics lines = new LongSummaryStatistics();

    private final List<TypedColumn> values;

    TypedBatch(
            RawBatch source,
            List<ImportedSegment.Column> columns,
            List<TypedColumn> values,
            @Nullable String timeColumn,
            @Nullable TypedColumn micros,
            Map<String, Long> timeVotes) {
        this.rows = source.rows();
        this.columns = columns;
        this.values = values;
        this.timeColumn = timeColumn;
        this.timeVotes = timeVotes;
        for (int row = 0; micros != null && row < rows; row++) {
            times.accept(Math.floorDiv(micros.low[row], 1_000_000));
        }
        if (rows > 0) {
            IntStream.of(0, rows - 1).mapToLong(source.lineOfRow()).forEach(lines);
        }
    }

    /** Whether this batch can be written to the segment that began with {@code first}. */
    boolean fitsAfter(TypedBatch first) {
        return columns.size() == first.columns.size()
                && Objects.equals(timeColumn, first.timeColumn)
                && IntStream.range(0, columns.size()).allMatch(i -> fitsAfter(columns.get(i), first.columns.get(i)));
    }

    private static boolean fitsAfter(ImportedSegment.Column column, ImportedSegment.Column first) {
        return column.name().equals(first.name())
                && column.declared() == first.declared()
                && column.type().equals(first.type())
                && (isNarrow(column) || !isNarrow(first));
    }

    /** Whether the column can be stored as unsigned 32-bit integers, which are faster to read. Most counters can. */
    private static boolean isNarrow(ImportedSegment.Column column) {
        ColumnStatistics range = column.statistics();
        return range.type() == FieldType.INT64
                && !range.isList()
                && range.min() >= 0
                && range.max() >> Integer.SIZE == 0;
    }

    /**
     * Returns the fields to write. A column with no values so far has no type and is left out. Queries read it as NULL,
     * whatever type it later gets.
     */
    List<Field> fields() {
        List<Field> fields = new ArrayList<>();
        for (ImportedSegment.Column column : columns) {
            FieldType type = isNarrow(column) ? FieldType.UINT32 : column.type().inferredType().fieldType;
            if (type != null) {
                fields.add(
                        column.type().isList()
                                ? field(column.name(), FieldType.TEXT).asListOf(type)
                                : field(column.name(), type));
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
