package io.hdmcp.local.files;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * A file's rows as text in the table {@code raw}, with NULL for what is missing.
 *
 * @param names the columns' names, as the file has them
 * @param declared the kinds that the file itself gives, by position
 */
record RawTable(List<String> names, Map<Integer, Kind> declared) {

    static String column(int index) {
        return "c" + index;
    }

    /** Joins an expression for each of so many columns. */
    static String each(int columns, IntFunction<String> expression) {
        return IntStream.range(0, columns).mapToObj(expression).collect(joining(", "));
    }
}
