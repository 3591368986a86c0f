package io.hdmcp.model;

import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A table of records, which are of one width but for their {@link FieldType#TEXT} fields.
 *
 * @param id what the connector calls it
 * @param timeField the field that a window applies to: a timestamp, or an integer of Unix seconds
 * @param batchSeconds the time that one batch spans, or 0 if that is unknown or does not apply
 */
public record Dataset(
        String id,
        String name,
        String description,
        int recordBytes,
        List<Field> fields,
        boolean timeSeries,
        @Nullable Field timeField,
        long batchSeconds)
        implements Serializable {
    public static final int MAX_FIELDS = 2000;

    public Dataset withFields(List<Field> others) {
        return new Dataset(id, name, description, recordBytes, others, timeSeries, timeField, batchSeconds);
    }

    /** The same dataset with another description, and with each field replaced by what {@code change} makes of it. */
    public Dataset with(String otherDescription, UnaryOperator<Field> change) {
        return new Dataset(
                id,
                name,
                otherDescription,
                recordBytes,
                fields.stream().map(change).toList(),
                timeSeries,
                timeField == null ? null : change.apply(timeField),
                batchSeconds);
    }

    /** Without a time in the record, a window can only be cut between batches. */
    public boolean needsWholeBatches() {
        return timeSeries && timeField == null;
    }

    public Dataset withBatchSeconds(long seconds) {
        return new Dataset(id, name, description, recordBytes, fields, timeSeries, timeField, seconds);
    }

    public Dataset withId(String other) {
        return new Dataset(other, name, description, recordBytes, fields, timeSeries, timeField, batchSeconds);
    }

    /** Whether records and batches of the one can be read as the other's. */
    public boolean isLaidOutAs(Dataset other) {
        return recordBytes == other.recordBytes
                && fields.equals(other.fields)
                && Objects.equals(timeField, other.timeField)
                && batchSeconds == other.batchSeconds;
    }
}
