package io.hdmcp.connector.files.column;

import java.util.Comparator;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;

/**
 * What some values of a column are by themselves, whatever the rest of the dataset holds. Profiles add up, so the
 * dataset's types do not depend on the order in which its files are read.
 *
 * @param families how many values fit each family. Strays count as text
 * @param lists how many rows hold a list
 * @param doubtful how many numbers have a leading zero, or how many dates could be either of two days
 * @param needsText whether a value is no mistake and yet fits no other type, as a prefix is among addresses
 */
public record ColumnProfile(
        Map<InferredType.Family, Count> families, long lists, long scalars, long doubtful, boolean needsText) {
    /** {@code widest} has the first type of the family that fits all these values. */
    public record Count(long values, Evidence widest) {}

    public ColumnProfile merge(ColumnProfile other) {
        Map<InferredType.Family, Count> both = new EnumMap<>(InferredType.Family.class);
        both.putAll(families);
        other.families.forEach((family, count) -> both.merge(
                family, count, (one, two) -> new Count(one.values + two.values, one.widest.orWider(two.widest))));
        return new ColumnProfile(
                both,
                lists + other.lists,
                scalars + other.scalars,
                doubtful + other.doubtful,
                needsText || other.needsText);
    }

    long total() {
        return families.values().stream().mapToLong(Count::values).sum();
    }

    /** The family with the most values, apart from text. */
    Optional<Count> commonest() {
        return families.values().stream()
                .filter(count -> count.widest.inferredType().fieldType != null
                        && count.widest.inferredType() != InferredType.TEXT)
                .max(Comparator.comparingLong(Count::values).thenComparing(count -> count.widest.inferredType()));
    }

    Optional<Evidence> evidenceOf(InferredType.Family family) {
        return Optional.ofNullable(families.get(family)).map(Count::widest);
    }

    boolean isList() {
        return lists > 0 && (lists >= scalars || lists > Reject.maxTolerated(lists + scalars));
    }
}
