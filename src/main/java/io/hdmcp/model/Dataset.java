package io.hdmcp.model;

import io.hdmcp.model.error.Failure;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The schema of a table of records. Records have a fixed width, apart from their {@link FieldType#TEXT} fields.
 *
 * @param id the connector's own identifier for the dataset
 * @param timeField the field that a window applies to: a timestamp, or an integer of Unix seconds
 * @param knownLifetime the {@link #lifetime} columns that the dataset's format defines, if any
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

    /** Returns the columns that hold a record's start and end, or empty if there is no end column or no time field. */
    public Optional<Lifetime> lifetime() {
        return knownLifetime != null && timeField != null ? Optional.of(knownLifetime) : Lifetime.byName(this);
    }

    /** Returns the {@link #lifetime}, but only if its start column is the time field. */
    public Optional<Lifetime> lifetimeStartingAtTimeField() {
        return lifetime().filter(known -> known.start().equals(timeField));
    }

    /**
     * Returns whether the time ranges of imported segments refer to the time field. An import keeps no row with a NULL
     * in the column that the ranges refer to, so a nullable time field cannot be that column.
     */
    public boolean segmentSpansMatchTimeField() {
        return timeField == null || !timeField.isNullable();
    }

    /** Returns a warning for queries that read this dataset directly, or empty if it has no sampling rate column. */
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

    /** Returns a copy with another description, and with {@code change} applied to every field. */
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

    /**
     * Returns whether the field holds times, so that a condition on it could ask for records outside the fetched
     * window.
     */
    public boolean holdsTimesIn(Field field) {
        return timeSeries
                && (field.isTimestamp()
                        || field.equals(timeField)
                        || (timeField != null
                                && !timeField.isTimestamp()
                                && lifetime().map(Lifetime::end).equals(Optional.of(field))));
    }

    /** Returns whether a window must cover whole batches, because the records have no time field to filter on. */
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

    /** Returns whether both datasets have the same record layout, time field and batch length. */
    public boolean hasSameLayoutAs(Dataset other) {
        return recordBytes == other.recordBytes
                && fields.equals(other.fields)
                && Objects.equals(timeField, other.timeField)
                && batchSeconds == other.batchSeconds;
    }
}
