package io.hdmcp.model.filter;

import java.io.Serializable;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A set of values of one field, encoded as integers by {@link FieldDomain}.
 *
 * @param ranges sorted ranges that neither overlap nor touch
 */
public record ValueSet(List<Range> ranges, boolean hasNull) implements Serializable {
    public static final ValueSet NONE = new ValueSet(List.of(), false);
    public static final ValueSet NULL = new ValueSet(List.of(), true);

    /** Both ends are included. */
    public record Range(BigInteger first, BigInteger last) implements Serializable {
        public boolean isSingle() {
            return first.equals(last);
        }

        Stream<BigInteger> values() {
            return Stream.iterate(first, value -> value.compareTo(last) <= 0, BigInteger.ONE::add);
        }
    }

    public static ValueSet between(BigInteger first, BigInteger last) {
        return first.compareTo(last) > 0 ? NONE : new ValueSet(List.of(new Range(first, last)), false);
    }

    public static ValueSet union(Collection<ValueSet> sets) {
        List<Range> merged = new ArrayList<>();
        sets.stream()
                .flatMap(set -> set.ranges.stream())
                .sorted(Comparator.comparing(Range::first))
                .forEachOrdered(range -> {
                    int end = merged.size() - 1;
                    if (end >= 0
                            && range.first().compareTo(merged.get(end).last().add(BigInteger.ONE)) <= 0) {
                        merged.set(
                                end,
                                new Range(
                                        merged.get(end).first(),
                                        merged.get(end).last().max(range.last())));
                    } else {
                        merged.add(range);
                    }
                });
        return new ValueSet(List.copyOf(merged), sets.stream().anyMatch(ValueSet::hasNull));
    }

    public ValueSet intersect(ValueSet other) {
        List<Range> common = new ArrayList<>();
        int ours = 0;
        int theirs = 0;
        while (ours < ranges.size() && theirs < other.ranges.size()) {
            Range a = ranges.get(ours);
            Range b = other.ranges.get(theirs);
            common.addAll(between(a.first().max(b.first()), a.last().min(b.last())).ranges);
            if (a.last().compareTo(b.last()) < 0) {
                ours++;
            } else {
                theirs++;
            }
        }
        return new ValueSet(List.copyOf(common), hasNull && other.hasNull);
    }

    public ValueSet minus(ValueSet other) {
        if (ranges.isEmpty()) {
            return new ValueSet(ranges, hasNull && !other.hasNull);
        }
        List<Range> gaps = new ArrayList<>();
        BigInteger next = first();
        for (Range range : other.ranges) {
            gaps.addAll(between(next, range.first().subtract(BigInteger.ONE)).ranges);
            next = next.max(range.last().add(BigInteger.ONE));
        }
        gaps.addAll(between(next, last()).ranges);
        return intersect(new ValueSet(gaps, !other.hasNull));
    }

    public boolean isEmpty() {
        return ranges.isEmpty() && !hasNull;
    }

    public boolean containsAll(ValueSet other) {
        return other.minus(this).isEmpty();
    }

    /** Returns the lowest value. The set must have at least one range. */
    public BigInteger first() {
        return ranges.get(0).first();
    }

    public BigInteger last() {
        return ranges.get(ranges.size() - 1).last();
    }

    /** Returns the smallest superset that has at most {@code count} ranges, by filling all but the widest gaps. */
    public ValueSet widenedToRangeCount(int count) {
        Stream<ValueSet> filled = IntStream.range(1, ranges.size())
                .mapToObj(i -> between(
                        /* first= */ ranges.get(i - 1).last(),
                        /* last= */ ranges.get(i).first()))
                .sorted(Comparator.comparing((ValueSet gap) -> gap.first().subtract(gap.last())))
                .skip(count - 1L);
        return union(Stream.concat(Stream.of(this), filled).toList());
    }
}
