package io.hdmcp.connector.clickhouse;

import static java.util.Objects.requireNonNull;

import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.RecordLayoutBuilder;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A table that proxies.yaml lists, as a dataset, with the way to fetch each of its fields. */
record ClickHouseTable(Dataset dataset, List<Column> columns) {
    /**
     * Matches names that suggest a unit finer than seconds. As a time column, such an integer would match no window.
     */
    private static final Pattern SUBSECOND_NAME =
            Pattern.compile("(?i).*(_[mun]s|millis|micros|nanos|(milli|micro|nano)seconds)");

    /** A column as system.columns lists it. */
    record DeclaredColumn(String name, String type, String comment, boolean isAlias) {}

    /** A column that can be fetched. ClickHouse computes an ALIAS column on every read, and that can fail. */
    record Column(Field field, ColumnType type, boolean isAlias) {
        String nameSql() {
            return SqlQuoting.identifier(field.name());
        }

        String comparisonSql() {
            return type.comparisonSql().replace("%s", nameSql());
        }

        /** Returns SQL for the value to fetch, before the cast to its wire type. */
        String valueSql() {
            return type.fieldType() == FieldType.TEXT || type.fieldType() == FieldType.IPV6
                    ? comparisonSql()
                    : nameSql();
        }
    }

    /** Says why a table cannot be used. */
    static final class UnusableTableException extends RuntimeException {
        final String reason;

        UnusableTableException(String reason) {
            super(reason, null, false, false);
            this.reason = reason;
        }
    }

    /**
     * Maps a table to a dataset. {@code warn} receives a message for each column that is left out, and {@code note}
     * receives any caveat that applies to every answer from the table.
     */
    static ClickHouseTable of(
            ConnectorConfig.Table listed,
            String comment,
            List<DeclaredColumn> declared,
            List<String> addressColumns,
            int majorVersion,
            Consumer<String> warn,
            Consumer<String> note) {
        checkNames(listed, declared);
        PackedAddresses packed = new PackedAddresses(declared, majorVersion);
        Set<String> taken = new HashSet<>();
        Map<DeclaredColumn, ColumnType> types = new LinkedHashMap<>();
        for (DeclaredColumn column : declared) {
            if (listed.columns().isEmpty()
                    || listed.columns().contains(column.name())
                    || column.name().equals(listed.timeColumn())) {
                String full = listed.name() + "." + column.name();
                Optional<ColumnType> type = (addressColumns.contains(full)
                                ? ColumnType.asAddress(column.type(), packed.bytesSql(column.name()))
                                : Optional.<ColumnType>empty())
                        .or(() -> ColumnType.of(column.type()));
                if (!addressColumns.contains(full) && PackedAddresses.mayBeIn(column)) {
                    warn.accept(
                            "Column " + Failure.quote(full)
                                    + " is left out, because it seems to hold binary addresses, which would match no address if read as text. List it in address_columns.");
                } else if (type.isPresent() && taken.add(SqlNames.foldCase(column.name()))) {
                    types.put(column, type.get());
                } else {
                    warn.accept("Column " + Failure.quote(full) + " is left out: "
                            + (type.isEmpty()
                                    ? "its type is " + Failure.quote(column.type())
                                    : "another column's name differs only in case")
                            + ".");
                }
            }
        }
        Predicate<DeclaredColumn> isNullable =
                column -> ColumnType.isNullable(column.type()) && !column.name().equals(listed.timeColumn());
        RecordLayoutBuilder layout = new RecordLayoutBuilder(
                (int) types.keySet().stream().filter(isNullable).count());
        List<Column> columns = new ArrayList<>();
        types.forEach((column, type) -> columns.add(new Column(
                layout.add(
                        column.name(),
                        type.fieldType(),
                        type.fieldType().bytes(),
                        isNullable.test(column),
                        type.unit(),
                        type.scale(),
                        column.comment()),
                type,
                column.isAlias())));
        if (columns.isEmpty() || columns.size() > Dataset.MAX_FIELDS) {
            throw new UnusableTableException("it must have 1 to " + Dataset.MAX_FIELDS + " columns that can be read");
        }
        Field time = listed.timeColumn() == null ? null : timeField(listed.timeColumn(), columns);
        if (declared.stream()
                .anyMatch(
                        column -> column.name().equals(listed.timeColumn()) && ColumnType.isNullable(column.type()))) {
            note.accept("Rows of '" + listed.name() + "' whose " + listed.timeColumn() + " is NULL are in no window");
        }
        return new ClickHouseTable(layout.dataset(listed.name(), comment, time, 0), columns);
    }

    private static void checkNames(ConnectorConfig.Table listed, List<DeclaredColumn> declared) {
        if (declared.isEmpty()) {
            throw new UnusableTableException(
                    "there is no such table in the database, or hd-mcp's ClickHouse user may not see it");
        }
        List<String> names = declared.stream().map(DeclaredColumn::name).toList();
        for (String name : Stream.concat(Stream.ofNullable(listed.timeColumn()), listed.columns().stream())
                .toList()) {
            if (!names.contains(name)) {
                throw new UnusableTableException("proxies.yaml names the column " + Failure.quote(name)
                        + ", but the table has only " + Failure.quote(String.join(", ", names)));
            }
        }
    }

    private static Field timeField(String name, List<Column> columns) {
        return columns.stream()
                .map(Column::field)
                .filter(field -> field.name().equals(name))
                .filter(field -> field.isTimestamp()
                        ? field.offsetUnit() != TimeUnit.DAYS
                        : field.type().isInteger()
                                && field.bytes() >= Integer.BYTES
                                && field.bytes() <= Long.BYTES
                                && !SUBSECOND_NAME.matcher(name).matches())
                .findFirst()
                .orElseThrow(() -> new UnusableTableException("its time_column " + Failure.quote(name)
                        + " must be a DateTime, a DateTime64, or an integer of Unix seconds"));
    }

    Column column(Field field) {
        return columns.get(dataset.fields().indexOf(field));
    }

    List<Field> aliasFields() {
        return columns.stream().filter(Column::isAlias).map(Column::field).toList();
    }

    /** SQL for a row's time in whole Unix seconds. */
    String unixSecondsSql() {
        Field time = requireNonNull(dataset.timeField());
        return "toInt64(assumeNotNull(" + SqlQuoting.identifier(time.name()) + "))";
    }
}
