package io.hdmcp.connector.clickhouse;

import static java.util.stream.Collectors.joining;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.RecordLayoutBuilder;
import java.util.ArrayList;
import java.util.List;

/**
 * The columns that a statement sends, and the record that each of its rows is decoded into.
 *
 * @param startsWithCount whether each row is a group, whose first column is its number of records
 */
record ResultLayout(String selectList, Dataset record, List<Column> columns, boolean startsWithCount) {
    /** A column to select. {@code name} is its name in the segment. */
    record Output(String name, String sql, ColumnType type, boolean isNullable) {
        String wireType() {
            return isNullable ? "Nullable(" + type.wireType() + ")" : type.wireType();
        }

        /** Returns the select item. It has no alias, because an alias would shadow a column in the WHERE clause. */
        String castSql() {
            return "CAST(" + (isNullable ? sql : "assumeNotNull(" + sql + ")") + " AS " + wireType() + ")";
        }
    }

    record Column(Field field, String wireType, boolean isBigEndian) {}

    static ResultLayout ofRecords(ClickHouseTable table, List<Field> fields) {
        return of(
                fields.stream()
                        .map(table::column)
                        .map(column -> new Output(
                                column.field().name(),
                                column.valueSql(),
                                column.type(),
                                column.field().isNullable()))
                        .toList(),
                false);
    }

    static ResultLayout of(List<Output> outputs, boolean startsWithCount) {
        RecordLayoutBuilder layout = new RecordLayoutBuilder(
                (int) outputs.stream().filter(Output::isNullable).count());
        List<Column> columns = new ArrayList<>();
        for (Output output : outputs) {
            ColumnType type = output.type();
            Field field = layout.add(
                    output.name(),
                    type.fieldType(),
                    type.fieldType().bytes(),
                    output.isNullable(),
                    type.unit(),
                    type.scale(),
                    "");
            columns.add(new Column(field, output.wireType(), type.isBigEndian()));
        }
        return new ResultLayout(
                outputs.stream().map(Output::castSql).collect(joining(", ")),
                layout.dataset("", "", null, 0),
                columns,
                startsWithCount);
    }
}
