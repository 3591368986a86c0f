package io.hdmcp.connector.files.column;

import java.util.Comparator;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;

/**
 * Counts of the types that some values of a column fit, independent of the rest of the dataset. Profiles can be merged,
 * so the dataset's types do not depend on the order in which its files are read.
 *
 * @param families how many values fit each family. Strays count as text
 * @param lists how many rows hold a list
 * @param scalars how many rows hold a single value
 * @param ambiguousCount how many numbers look like codes, such as 007, or how many dates have an ambiguous day and month
 * @param needsText whether some value is legitimate but fits only text, such as a prefix among addresses
 */
public record ColumnProfile(
        Map<InferredType.Family, Count> families, long lists, long scalars, long ambiguousCount, boolean needsText) {
    /** The number of values in a family. {@code widest} holds the first type of the family that fits all of them. */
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
                ambiguousCount + other.ambiguousCount,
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
