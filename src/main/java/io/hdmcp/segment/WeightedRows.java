package io.hdmcp.segment;

import static java.util.stream.Collectors.joining;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.SqlNames;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes the SQL that presents a store's groups as a table with the dataset's own columns and types, plus a weight.
 * Each group becomes a few rows, whose weighted count and sums, minima and maxima are exactly those of its records.
 *
 * <p>For example, 10 records with 1,003 bytes in total become a row of 100 bytes with weight 7, and a row of 101 bytes
 * with weight 3. If the minimum and maximum were fetched, each becomes a row with weight 0. Every generated value lies
 * between two real values of the group, so it fits the column's type and meets the same conditions.
 */
final class WeightedRows {
    private static final String COUNT = SqlNames.quoted(Grouping.COUNT);

    /**
     * The rows of a group are numbered. Each row from 1 upward carries the remainder of one sum divided by the count.
     */
    private static final int AVERAGE_ROW = 0;

    private static final int MIN_ROW = -1;
    private static final int MAX_ROW = -2;

    private final Grouping grouping;
    private final List<Grouping.Column> summed;

    WeightedRows(Grouping grouping) {
        this.grouping = grouping;
        this.summed =
                grouping.columns().stream().filter(Grouping.Column::hasSum).toList();
    }

    /** The type of each column in the segments, by name. */
    Map<String, String> storedTypes() {
        Map<String, String> types = new LinkedHashMap<>(Map.of(Grouping.COUNT, "BIGINT"));
        for (Grouping.Column column : grouping.columns()) {
            column.parts()
                    .forEach(part -> types.put(
                            column.nameOf(part),
                            part == Grouping.Part.SUM
                                    ? "HUGEINT"
                                    : column.field().engineType()));
        }
        return types;
    }

    String selectSql(Dataset dataset, String groupsSql) {
        String values = dataset.fields().stream()
                .map(field -> "(%s)::%s AS %s"
                        .formatted(
                                grouping.columnOf(field).map(this::valueSql).orElse("NULL"),
                                field.engineType(),
                                SqlNames.quoted(field.name())))
                .collect(joining(", "));
        int firstRow = grouping.columns().stream().anyMatch(Grouping.Column::hasExtremes) ? MAX_ROW : AVERAGE_ROW;
        // The names of the stored columns are qualified, so that a column of the dataset cannot hide one.
        return "SELECT %s, (%s)::HUGEINT AS %s FROM (%s) stored, range(%d, %d) numbers(n)"
                .formatted(values, weightSql(), Grouping.WEIGHT.name(), groupsSql, firstRow, summed.size() + 1);
    }

    private String valueSql(Grouping.Column column) {
        String usual = column.hasSum()
                ? "%s // stored.%s + if(numbers.n = %d, sign(%s), 0)"
                        .formatted(
                                stored(column, Grouping.Part.SUM),
                                COUNT,
                                summed.indexOf(column) + 1,
                                remainderSql(column))
                : stored(column, column.hasExtremes() ? Grouping.Part.MIN : Grouping.Part.VALUE);
        return column.hasExtremes()
                ? "CASE numbers.n WHEN %d THEN %s WHEN %d THEN %s ELSE %s END"
                        .formatted(
                                MIN_ROW,
                                stored(column, Grouping.Part.MIN),
                                MAX_ROW,
                                stored(column, Grouping.Part.MAX),
                                usual)
                : usual;
    }

    /**
     * With several sums the average row's weight can be negative. That is harmless, because the weights still add up to
     * the count.
     */
    private String weightSql() {
        StringBuilder remainders = new StringBuilder();
        StringBuilder otherRows = new StringBuilder();
        for (int i = 0; i < summed.size(); i++) {
            String weight = "coalesce(abs(" + remainderSql(summed.get(i)) + "), 0)";
            remainders.append(" - ").append(weight);
            otherRows.append(" WHEN ").append(i + 1).append(" THEN ").append(weight);
        }
        return "CASE numbers.n WHEN %d THEN stored.%s%s%s ELSE 0 END"
                .formatted(AVERAGE_ROW, COUNT, remainders, otherRows);
    }

    private static String remainderSql(Grouping.Column column) {
        return stored(column, Grouping.Part.SUM) + " % stored." + COUNT;
    }

    private static String stored(Grouping.Column column, Grouping.Part part) {
        return "stored." + SqlNames.quoted(column.nameOf(part));
    }
}
