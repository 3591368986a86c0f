package io.hdmcp.connector.clickhouse;

import static io.hdmcp.model.error.ErrorCode.UPSTREAM;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.connector.Catalog;
import io.hdmcp.connector.flows.FlowMessages;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The tables that proxies.yaml lists, with their columns and the settings profile as read from the server. */
record ClickHouseCatalog(Catalog catalog, List<ClickHouseTable> tables, SettingsProfile profile) {
    private static final int FIRST_VERSION_WITH_TABLE_COMMENTS = 22;

    static Future<ClickHouseCatalog> read(
            ClickHouseClient clickHouse,
            SettingsProfile profile,
            List<ConnectorConfig.Table> listed,
            List<String> addressColumns) {
        String tableCondition = "database = currentDatabase() AND %s IN ("
                + listed.stream()
                        .map(table -> SqlQuoting.literal(table.name()).replace("%", "%%"))
                        .collect(joining(", "))
                + ")";
        Future<JsonNode> comments = profile.majorVersion() < FIRST_VERSION_WITH_TABLE_COMMENTS
                ? Future.succeededFuture(Json.array())
                : clickHouse.queryRows(
                        "SELECT name, comment FROM system.tables WHERE " + tableCondition.formatted("name"),
                        "the schema");
        Future<JsonNode> columns = clickHouse.queryRows(
                "SELECT table, name, type, comment, default_kind FROM system.columns WHERE default_kind != 'EPHEMERAL' AND "
                        + tableCondition.formatted("table"),
                "the schema");
        return Future.all(comments, columns)
                .map(both -> of(listed, comments.result(), columns.result(), addressColumns, profile));
    }

    private static ClickHouseCatalog of(
            List<ConnectorConfig.Table> listed,
            JsonNode comments,
            JsonNode columns,
            List<String> addressColumns,
            SettingsProfile profile) {
        List<ClickHouseTable> tables = new ArrayList<>();
        Map<String, String> unusable = new LinkedHashMap<>();
        Map<String, List<String>> notes = new HashMap<>();
        List<String> warnings = new ArrayList<>(
                profile.setsPriority()
                        ? List.of()
                        : List.of(
                                "hd-mcp's ClickHouse user has readonly=1, or a constraint on priority, so query_qos sets no priority in ClickHouse. Give the user readonly=2, and remove any such constraint."));
        for (ConnectorConfig.Table table : listed) {
            try {
                tables.add(ClickHouseTable.of(
                        table,
                        rowsOf(table, comments)
                                .map(row -> row.path(1).asText())
                                .findFirst()
                                .orElse(""),
                        rowsOf(table, columns)
                                .map(row -> new ClickHouseTable.DeclaredColumn(
                                        row.path(1).asText(),
                                        row.path(2).asText(),
                                        row.path(3).asText(),
                                        row.path(4).asText().equals("ALIAS")))
                                .toList(),
                        addressColumns,
                        profile.majorVersion(),
                        warnings::add,
                        note -> notes.put(table.name(), List.of(note))));
            } catch (ClickHouseTable.UnusableTableException cause) {
                unusable.put(table.name(), cause.reason);
            }
        }
        Set<String> addresses = tables.stream()
                .flatMap(table -> table.dataset().fields().stream()
                        .filter(field -> field.sqlType() == SqlType.ADDRESS)
                        .map(field -> table.dataset().name() + "." + field.name()))
                .collect(Collectors.toSet());
        addressColumns.stream()
                .filter(name -> !addresses.contains(name)
                        && unusable.keySet().stream().noneMatch(table -> name.startsWith(table + ".")))
                .forEach(name -> warnings.add("address_columns lists " + Failure.quote(name)
                        + ", which is not a UInt32, Int32, UInt128 or FixedString(16) column, so it is ignored."));
        return new ClickHouseCatalog(
                new Catalog(
                        tables.stream().map(ClickHouseTable::dataset).toList(),
                        unusable,
                        warnings,
                        notes,
                        List.of(),
                        tables.stream()
                                .flatMap(table -> FlowMessages.viewOf(table.dataset()).stream())
                                .toList()),
                tables,
                profile);
    }

    private static Stream<JsonNode> rowsOf(ConnectorConfig.Table table, JsonNode rows) {
        return rows.valueStream().filter(row -> row.path(0).asText().equals(table.name()));
    }

    ClickHouseTable of(Dataset dataset) {
        return tables.stream()
                .filter(table -> table.dataset().equals(dataset))
                .findFirst()
                .orElseThrow(() -> new Failure(
                        UPSTREAM,
                        "The columns of " + Failure.quote(dataset.name()) + " have just changed. Try again."));
    }
}
