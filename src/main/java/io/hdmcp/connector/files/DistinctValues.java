package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.TextColumn;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the distinct values of a text column that has only a few, such as an event type. Null means that the values are
 * too many or too long.
 */
final class DistinctValues {
    private static final int MAX_VALUES = 32;
    private static final int MAX_VALUE_BYTES = 40;

    private DistinctValues() {}

    static @Nullable Set<String> of(TextColumn texts) {
        int[] examples = new int[MAX_VALUES];
        int count = 0;
        for (int row = 0; row < texts.rows(); row++) {
            int at = 0;
            while (at < count && !isEqual(texts, row, examples[at])) {
                at++;
            }
            if (at == count && texts.length(row) > 0) {
                if (count == MAX_VALUES || texts.length(row) > MAX_VALUE_BYTES) {
                    return null;
                }
                examples[count++] = row;
            }
        }
        return IntStream.of(examples).limit(count).mapToObj(texts::text).collect(Collectors.toSet());
    }

    private static boolean isEqual(TextColumn texts, int row, int other) {
        return texts.length(row) == texts.length(other)
                && Arrays.equals(
                        texts.bytes,
                        texts.starts[row],
                        texts.ends[row],
                        texts.bytes,
                        texts.starts[other],
                        texts.ends[other]);
    }

    static @Nullable Set<String> union(@Nullable Set<String> one, @Nullable Set<String> other) {
        if (one == null || other == null || one.containsAll(other)) {
            return other == null ? null : one;
        }
        Set<String> both = new HashSet<>(one);
        both.addAll(other);
        return both.size() > MAX_VALUES ? null : both;
    }
}
