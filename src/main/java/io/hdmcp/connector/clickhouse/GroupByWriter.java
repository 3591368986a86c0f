package io.hdmcp.connector.clickhouse;

import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.TimeWindow;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Writes a {@link Grouping} as ClickHouse SQL. The SQL may split the requested groups, but never merges them. */
final class GroupByWriter {
    private static final ColumnType INT64 = ColumnType.of("Int64").orElseThrow();
    private static final ColumnType INT128 = ColumnType.of("Int128").orElseThrow();

    /** The sum of this many 32-bit numbers fits in an Int64, even if the window has doubled since it was counted. */
    private static final long MAX_ROWS_FOR_INT64_SUM = 1L << 30;

    private final ClickHouseTable table;
    private final Grouping grouping;
    private final TimeWindow window;
    private final long windowRows;

    GroupByWriter(ClickHouseTable table, Grouping grouping, TimeWindow window, long windowRows) {
        this.table = table;
        this.grouping = grouping;
        this.window = window;
        this.windowRows = windowRows;
    }

    ResultLayout layout() {
        List<ResultLayout.Output> outputs = new ArrayList<>();
        outputs.add(new ResultLayout.Output(Grouping.COUNT, "count()", INT64, false));
        for (Grouping.Column kept : grouping.columns()) {
            kept.parts().forEach(part -> outputs.add(output(kept, part)));
        }
        return ResultLayout.of(outputs, true);
    }

    private ResultLayout.Output output(Grouping.Column kept, Grouping.Part part) {
        ClickHouseTable.Column column = table.column(kept.field());
        String value = column.valueSql();
        // ClickHouse adds in 64 bits unless it is given a wider type, and wraps around with no error.
        boolean fitsInt64 = kept.field().bytes() <= Integer.BYTES && windowRows <= MAX_ROWS_FOR_INT64_SUM;
        String sql = switch (part) {
            case VALUE -> kept.isKey() ? value : anyValueSql(kept, column);
            case MIN -> "min(" + value + ")";
            case MAX -> "max(" + value + ")";
            case SUM -> fitsInt64 ? "sum(" + value + ")" : "sum(toInt128(" + value + "))";
        };
        ColumnType sumType = fitsInt64 ? INT64 : INT128;
        return new ResultLayout.Output(
                kept.nameOf(part),
                sql,
                part == Grouping.Part.SUM ? sumType : column.type(),
                kept.field().isNullable());
    }

    /**
     * Returns SQL for any one value of a group. If only a time's bucket matters, the start of the bucket is used, which
     * saves ClickHouse an aggregate.
     */
    private String anyValueSql(Grouping.Column kept, ClickHouseTable.Column column) {
        boolean isOnlyBucketed = kept.bucketSeconds() != 0
                && kept.boundaries().isEmpty()
                && kept.field().type() == FieldType.UINT32;
        return isOnlyBucketed
                ? bucketKeys(column, kept.bucketSeconds()).get(0) + " * " + kept.bucketSeconds()
                : "any(" + column.valueSql() + ")";
    }

    /** Returns the GROUP BY clause. With no keys, HAVING removes the row of zeros that an empty input produces. */
    String groupByClause() {
        List<String> keys = grouping.columns().stream()
                .flatMap(kept -> keysOf(kept).stream())
                .distinct()
                .toList();
        return keys.isEmpty() ? " HAVING count() > 0" : " GROUP BY " + String.join(", ", keys);
    }

    private List<String> keysOf(Grouping.Column kept) {
        ClickHouseTable.Column column = table.column(kept.field());
        if (kept.isKey()) {
            return List.of(column.valueSql());
        }
        List<String> keys =
                new ArrayList<>(kept.bucketSeconds() == 0 ? List.of() : bucketKeys(column, kept.bucketSeconds()));
        kept.boundaries().stream()
                .sorted()
                .forEach(boundary ->
                        keys.add(WhereClauseWriter.isAtLeast(column, boundary).orElseGet(column::valueSql)));
        if (kept.field().isNullable()) {
            keys.add("isNull(" + column.nameSql() + ")");
        }
        return keys;
    }

    /**
     * Returns the keys that group a time into buckets. Buckets are counted in Unix time, so neither the server's time
     * zone nor the column's has any effect.
     */
    private List<String> bucketKeys(ClickHouseTable.Column column, long seconds) {
        Field field = column.field();
        String name = column.nameSql();
        if (field.offsetUnit() == TimeUnit.DAYS) {
            return List.of(name);
        }
        List<String> keys = new ArrayList<>();
        keys.add("intDiv(%s(%s), %d)"
                .formatted(field.type() == FieldType.UINT32 ? "toUInt32" : "toInt64", name, seconds));
        if (field.offsetUnit() == TimeUnit.NANOSECONDS) {
            // DuckDB rounds to microseconds before most functions, which can move a time into the next bucket.
            keys.add("intDiv(intDiv(toUnixTimestamp64Nano(%s), 500) + 1, %d)".formatted(name, seconds * 2_000_000));
        }
        boolean startsAfter1970 =
                field.equals(table.dataset().timeField()) && !window.isFullScan() && !window.includesActive();
        if (field.type().isSigned() && !startsAfter1970) {
            keys.add("if(%s, NULL, %s)"
                    .formatted(
                            WhereClauseWriter.isAtLeast(column, BigInteger.ZERO).orElseThrow(), name));
        }
        return keys;
    }
}
