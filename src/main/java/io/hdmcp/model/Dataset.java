package io.hdmcp.model;

import io.hdmcp.model.error.Failure;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A table of records, which are of one width but for their {@link FieldType#TEXT} fields.
 *
 * @param id what the connector calls it
 * @param timeField the field that a window applies to: a timestamp, or an integer of Unix seconds
 * @param knownLifetime what the dataset's format says of {@link #lifetime}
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
        long batchSeconds,
        @Nullable Lifetime knownLifetime)
        implements Serializable {
    public static final int MAX_FIELDS = 2000;

    public Dataset(
            String id,
            String name,
            String description,
            int recordBytes,
            List<Field> fields,
            boolean timeSeries,
            @Nullable Field timeField,
            long batchSeconds) {
        this(id, name, description, recordBytes, fields, timeSeries, timeField, batchSeconds, null);
    }

    public Dataset withLifetime(@Nullable Lifetime known) {
        return new Dataset(id, name, description, recordBytes, fields, timeSeries, timeField, batchSeconds, known);
    }

    /** Nothing if its records have no end, or no window applies to them. */
    public Optional<Lifetime> lifetime() {
        return knownLifetime != null && timeField != null ? Optional.of(knownLifetime) : Lifetime.byName(this);
    }

    /** The same, if the time column is the start. */
    public Optional<Lifetime> lifetimeFromTime() {
        return lifetime().filter(known -> known.start().equals(timeField));
    }

    /** Whether the span of an imported segment is that of the time column. An import leaves no row without a value in the column of its spans. */
    public boolean areSegmentsCutByTime() {
        return timeField == null || !timeField.isNullable();
    }

    /** The advice for SQL that reads the dataset itself, if it has a sampling rate. */
    public Optional<String> samplingNote() {
        return fields.stream()
                .filter(Field::isSamplingRate)
                .findFirst()
                .map(rate -> "The rows of " + Failure.quote(name)
                        + " may be samples: for the real traffic, multiply by greatest("
                        + SqlNames.quotedIfNeeded(rate.name()) + ", 1), since the rate can be 0 or NULL.");
    }

    public Dataset withFields(List<Field> others) {
        return new Dataset(
                id, name, description, recordBytes, others, timeSeries, timeField, batchSeconds, knownLifetime);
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
                batchSeconds,
                knownLifetime == null
                        ? null
                        : new Lifetime(
                                change.apply(knownLifetime.start()),
                                change.apply(knownLifetime.end()),
                                knownLifetime.isDuration()));
    }

    /** Whether a condition on this field could ask for more time than a window holds. */
    public boolean holdsTimesIn(Field field) {
        return timeSeries
                && (field.isTimestamp()
                        || field.equals(timeField)
                        || (timeField != null
                                && !timeField.isTimestamp()
                                && lifetime().map(Lifetime::end).equals(Optional.of(field))));
    }

    /** Without a time in the record, a window can only be cut between batches. */
    public boolean needsWholeBatches() {
        return timeSeries && timeField == null;
    }

    public Dataset withBatchSeconds(long seconds) {
        return new Dataset(id, name, description, recordBytes, fields, timeSeries, timeField, seconds, knownLifetime);
    }

    public Dataset withId(String other) {
        return new Dataset(
                other, name, description, recordBytes, fields, timeSeries, timeField, batchSeconds, knownLifetime);
    }

    /** Whether records and batches of the one can be read as the other's. */
    public boolean isLaidOutAs(Dataset other) {
        return recordBytes == other.recordBytes
                && fields.equals(other.fields)
                && Objects.equals(timeField, other.timeField)
                && batchSeconds == other.batchSeconds;
    }
}
