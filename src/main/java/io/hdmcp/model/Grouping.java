package io.hdmcp.model;

import static java.util.stream.Collectors.joining;

import io.hdmcp.model.address.Address;
import java.io.Serializable;
import java.math.BigInteger;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Describes how a store aggregates a dataset's records before sending them. Two records are in the same group if no
 * {@link Column} distinguishes them. For each group, the store sends the number of records and the {@link Part}s of
 * each column.
 *
 * @param columns the columns, in the dataset's order
 */
public record Grouping(List<Column> columns) implements Serializable {
    /** The name of the segment column that holds the number of records in each group. */
    public static final String COUNT = "count";

    /** The extra column of a grouped table, which says how many records each row stands for. */
    public static final Field WEIGHT = new Field("hd_row_weight", FieldType.INT128, 0, 16, Field.NEVER_NULL, null, "");

    /** A value that is sent for each group. */
    public enum Part {
        /**
         * The value of a key column. For any other column, a representative value that would fall in the same group.
         */
        VALUE,
        MIN,
        MAX,
        SUM
    }

    /**
     * The information that grouping preserves about one column. NULL is never grouped with another value.
     *
     * @param isKey whether each distinct value gets its own group, in which case the other components are empty
     * @param bucketSeconds if not 0, times are grouped into buckets of this length. Times before 1970 are not bucketed:
     *     each distinct time gets its own group.
     * @param boundaries values at which groups are split: values below a boundary are never grouped with values at or
     *     above it. Each boundary is encoded as a number, as in a filter's {@code ValueSet}.
     */
    public record Column(
            Field field,
            boolean isKey,
            long bucketSeconds,
            Set<BigInteger> boundaries,
            boolean hasSum,
            boolean hasExtremes)
            implements Serializable {
        /** Each boundary costs the store a comparison for every record, so a column with more becomes a key. */
        private static final int MAX_BOUNDARIES = 16;

        public static Column key(Field field) {
            return new Column(field, true, 0, Set.of(), false, false);
        }

        /** Keeps only whether the value is NULL. */
        public static Column nullness(Field field) {
            return splitAt(field, Set.of());
        }

        public static Column splitAt(Field field, Set<BigInteger> boundaries) {
            boolean isOrdered = isNumber(field) || field.sqlType() == SqlType.ADDRESS;
            return boundaries.isEmpty() || (isOrdered && boundaries.size() <= MAX_BOUNDARIES)
                    ? new Column(field, false, 0, Set.copyOf(boundaries), false, false)
                    : key(field);
        }

        public static Column buckets(Field field, long seconds) {
            return new Column(field, false, seconds, Set.of(), false, false);
        }

        public static Column sum(Field field) {
            return isNumber(field) && !field.isTimestamp()
                    ? new Column(field, false, 0, Set.of(), true, false)
                    : key(field);
        }

        public static Column extremes(Field field) {
            return isNumber(field) ? new Column(field, false, 0, Set.of(), false, true) : key(field);
        }

        /**
         * Returns whether a store can aggregate the field exactly. Stores order times and integers as DuckDB does, and
         * any sum of 64-bit integers fits in 128 bits.
         */
        private static boolean isNumber(Field field) {
            return field.isTimestamp() || (field.type().isInteger() && field.bytes() <= Long.BYTES);
        }

        /** Combines what two uses of the same column need. */
        public Column and(Column other) {
            Set<BigInteger> all = new HashSet<>(boundaries);
            all.addAll(other.boundaries);
            return isKey || other.isKey || all.size() > MAX_BOUNDARIES
                    ? key(field)
                    : new Column(
                            field,
                            false,
                            BigInteger.valueOf(bucketSeconds)
                                    .gcd(BigInteger.valueOf(other.bucketSeconds))
                                    .longValue(),
                            Set.copyOf(all),
                            hasSum || other.hasSum,
                            hasExtremes || other.hasExtremes);
        }

        /** Returns whether this preserves at least as much information about the column as {@code needed} does. */
        boolean canAnswer(Column needed) {
            return isKey
                    || (!needed.isKey
                            && (hasSum || !needed.hasSum)
                            && (hasExtremes || !needed.hasExtremes)
                            && (needed.bucketSeconds == 0 || isBucketEdge(BigInteger.valueOf(needed.bucketSeconds), 1))
                            && needed.boundaries.stream()
                                    .allMatch(boundary -> boundaries.contains(boundary)
                                            || isBucketEdge(boundary, field.ticksPerSecond())));
        }

        private boolean isBucketEdge(BigInteger time, long ticksPerSecond) {
            return bucketSeconds != 0
                    && time.mod(BigInteger.valueOf(bucketSeconds).multiply(BigInteger.valueOf(ticksPerSecond)))
                                    .signum()
                            == 0;
        }

        public List<Part> parts() {
            if (hasExtremes) {
                return hasSum ? List.of(Part.MIN, Part.MAX, Part.SUM) : List.of(Part.MIN, Part.MAX);
            }
            return List.of(hasSum ? Part.SUM : Part.VALUE);
        }

        /** The name of the part's column in a segment. */
        public String nameOf(Part part) {
            return part + " " + field.name();
        }

        private Stream<String> describeAggregates() {
            Stream<String> functions = parts().equals(List.of(Part.VALUE))
                    ? Stream.of("count").filter(count -> describeKey().isEmpty())
                    : parts().stream().map(part -> part.name().toLowerCase(Locale.ROOT));
            return functions.map(function -> function + "(" + SqlNames.quotedIfNeeded(field.name()) + ")");
        }

        private String format(BigInteger boundary) {
            if (field.isTimestamp()) {
                return Instant.EPOCH
                        .plus(
                                boundary.longValue(),
                                field.sqlType() == SqlType.TIMESTAMP ? ChronoUnit.MICROS : ChronoUnit.NANOS)
                        .toString();
            }
            return field.sqlType() == SqlType.ADDRESS ? Address.of(boundary).toString() : boundary.toString();
        }

        private Optional<String> describeKey() {
            String name = SqlNames.quotedIfNeeded(field.name());
            if (isKey) {
                return Optional.of(name);
            }
            List<String> ways = new ArrayList<>();
            if (bucketSeconds != 0) {
                ways.add("in buckets of " + bucketSeconds + " s");
            }
            if (!boundaries.isEmpty()) {
                ways.add(boundaries.stream().sorted().map(this::format).collect(joining(" and ", "split at ", "")));
            }
            return ways.isEmpty() ? Optional.empty() : Optional.of(name + " " + String.join(" and ", ways));
        }
    }

    /** Returns the table that SQL reads in place of a grouped dataset, which has the extra column {@link #WEIGHT}. */
    public static Dataset weighted(Dataset dataset) {
        return dataset.withFields(
                Stream.concat(dataset.fields().stream(), Stream.of(WEIGHT)).toList());
    }

    public Optional<Column> columnOf(Field field) {
        return columns.stream().filter(column -> column.field().equals(field)).findFirst();
    }

    public List<Field> fields() {
        return columns.stream().map(Column::field).toList();
    }

    /** Returns whether these groups can answer every query that the groups of {@code needed} can. */
    public boolean canAnswer(Grouping needed) {
        return needed.columns.stream()
                .allMatch(column -> columnOf(column.field())
                        .filter(held -> held.canAnswer(column))
                        .isPresent());
    }

    /** Returns a description such as "count(*), sum(bytes) by src, ts in buckets of 300 s". */
    @Override
    public String toString() {
        String aggregates = columns.stream()
                .flatMap(Column::describeAggregates)
                .map(aggregate -> ", " + aggregate)
                .collect(joining("", "count(*)", ""));
        String keys = columns.stream()
                .flatMap(column -> column.describeKey().stream())
                .collect(joining(", "));
        return keys.isEmpty() ? aggregates : aggregates + " by " + keys;
    }
}
