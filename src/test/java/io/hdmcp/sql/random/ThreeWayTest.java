package io.hdmcp.sql.random;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.testing.ClickHouseCluster;
import io.hdmcp.testing.ToolResult;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Checks that random queries over random tables return the same rows with pushdown, without it, and in plain Java.
 * Every table is read from its segments. For a longer run, pass {@code -Dqueries=100000 -Dseed=N}.
 */
class ThreeWayTest {
    private static final int QUERIES = Integer.getInteger("queries", 600);
    private static final long SEED = Long.getLong("seed", 1);
    private static final int QUERIES_PER_TABLE = 50;
    private static final int AGGREGATES = QUERIES / 2;
    private static final int AGGREGATES_PER_TABLE = 25;
    private static final int TABLES_PER_SERVICE = 40;
    private static final String WINDOW = "max_rows: 500, start_time: " + RunningService.START + ", end_time: "
            + (RunningService.START + RandomTable.SECONDS);

    private final Map<String, Integer> counts = new ConcurrentSkipListMap<>();
    private final List<String> faults = new CopyOnWriteArrayList<>();

    @Test
    @Timeout(600)
    void pushdownChangesNoAnswer() throws Exception {
        int tables = QUERIES / QUERIES_PER_TABLE;
        for (int first = 0; first < tables; first += TABLES_PER_SERVICE) {
            run(IntStream.range(first, Math.min(tables, first + TABLES_PER_SERVICE))
                    .mapToObj(i -> new RandomTable("t" + i, new Random(SEED * 1_000_003 + i)))
                    .toList());
            System.out.println("Seed " + SEED + ": " + counts + ", faults=" + faults.size());
        }
        assertThat(faults).isEmpty();
        assertThat(counts.get("answered")).isGreaterThan(QUERIES * 9 / 10);
        assertThat(counts.get("left records behind")).isGreaterThan(QUERIES / 2);
        assertThat(counts.get("follow-up answered from a part")).isGreaterThan(QUERIES / 10);
        assertThat(counts.get("follow-up refused")).isGreaterThan(QUERIES / 10);
    }

    @Test
    @Timeout(600)
    void aggregatingInClickHouseChangesNoAnswer() throws Exception {
        List<RandomTable> tables = IntStream.range(0, AGGREGATES / AGGREGATES_PER_TABLE)
                .mapToObj(i -> new RandomTable("t" + i, new Random(SEED * 1_000_003 + i)))
                .toList();
        try (ClickHouseCluster cluster = ClickHouseCluster.current()) {
            for (RandomTable table : tables) {
                ClickHouseCopy.create(cluster, table);
            }
            String list = cluster.connectorList(tables.stream()
                    .map(table -> table.name + ": {time_column: ts}")
                    .collect(joining(", ", "tables: {", "}")));
            try (RunningService off = RunningService.withConnectorList(list);
                    RunningService on = RunningService.withConnectorList(list, "HD_MCP_WHOLE_WINDOW_RECORDS=0")) {
                tables.parallelStream().forEach(table -> checkAggregates(table, off, on));
            }
        }
        System.out.println("Seed " + SEED + ": " + counts + ", faults=" + faults.size());

        assertThat(faults).isEmpty();
        assertThat(counts.get("answered")).isGreaterThan(AGGREGATES * 9 / 10);
        assertThat(counts.get("grouped")).isGreaterThan(AGGREGATES * 3 / 4);
        assertThat(counts.get("had fewer groups than records")).isGreaterThan(AGGREGATES / 3);
        assertThat(counts.get("fetched some columns")).isGreaterThan(AGGREGATES / 20);
        assertThat(counts.get("follow-up answered from a part")).isGreaterThan(AGGREGATES / 50);
        assertThat(counts.get("follow-up refused")).isGreaterThan(AGGREGATES / 10);
    }

    private void checkAggregates(RandomTable table, RunningService off, RunningService on) {
        RandomAggregate queries = new RandomAggregate(table, new Random(SEED * 7919 + table.name.hashCode()));
        String whole =
                call(off, "execute_hd_query", "FROM " + table.name, WINDOW).fetchId() + ", max_rows: 500";
        List<String> earlierFetches = new ArrayList<>();
        for (int i = 0; i < AGGREGATES_PER_TABLE; i++) {
            RandomQuery query = queries.next();
            ToolResult plain = call(off, "execute_raw_sql_query", query.sql(), whole);
            if (!check(table, "off", query, plain, RandomAggregate::format)) {
                continue;
            }
            count("answered");
            ToolResult pushed = call(on, "execute_hd_query", query.sql(), WINDOW);
            checkSame(table, "on", query, pushed, plain);
            if (pushed.isError()) {
                continue;
            }
            JsonNode fetched = pushed.value().at("/fetched/0");
            count(
                    fetched.has("grouping")
                            ? "grouped"
                            : fetched.has("columns") ? "fetched some columns" : "fetched whole records");
            if (fetched.path("groups").asInt(Integer.MAX_VALUE)
                    < fetched.get("records").asInt()) {
                count("had fewer groups than records");
            }
            for (String fetch : earlierFetches.subList(Math.max(0, earlierFetches.size() - 2), earlierFetches.size())) {
                ToolResult followUp = call(on, "execute_raw_sql_query", query.sql(), fetch + ", max_rows: 500");
                if (followUp.text().startsWith("NOT_FETCHED: This fetch holds only")) {
                    count("follow-up refused");
                } else {
                    count("follow-up answered from a part");
                    checkSame(table, "after another", query, followUp, plain);
                }
            }
            earlierFetches.add(pushed.fetchId());
        }
    }

    /** Compares the names and types of the columns too, and averages to the last digit. */
    private void checkSame(RandomTable table, String way, RandomQuery query, ToolResult result, ToolResult plain) {
        if (result.isError()
                || !result.value().get("columns").equals(plain.value().get("columns"))
                || !sortedRows(result, JsonNode::toString).equals(sortedRows(plain, JsonNode::toString))) {
            fault(table, way, query, result.text() + " and not " + plain.text());
        }
    }

    private static List<String> sortedRows(ToolResult result, Function<JsonNode, String> format) {
        return result.value().get("rows").valueStream().map(format).sorted().toList();
    }

    private void run(List<RandomTable> tables) throws Exception {
        List<VersionedDataset> datasets =
                tables.stream().map(table -> table.versioned).toList();
        try (RunningService off = RunningService.withDatasets(datasets, RunningService.NOTHING_CACHED);
                RunningService on = RunningService.withDatasets(
                        datasets, "HD_MCP_WHOLE_WINDOW_RECORDS=0", RunningService.NOTHING_CACHED)) {
            tables.parallelStream().forEach(table -> {
                Random random = new Random(SEED * 7919 + table.name.hashCode());
                String whole = call(off, "execute_hd_query", "FROM " + table.name, WINDOW)
                                .fetchId() + ", max_rows: 500";
                for (int i = 0; i < QUERIES_PER_TABLE; i++) {
                    RandomCondition p = RandomCondition.random(table, random, 3);
                    RandomCondition q = RandomCondition.random(table, random, 2);
                    RandomQuery query = RandomQuery.random(table, p, q, random);
                    RandomQuery later = RandomQuery.filtered(table, random.nextBoolean() ? p.and(q) : q);
                    if (check(table, "off", query, call(off, "execute_raw_sql_query", query.sql(), whole))) {
                        count("answered");
                        checkPushed(table, on, query, later);
                    }
                }
            });
        }
    }

    private void checkPushed(RandomTable table, RunningService on, RandomQuery query, RandomQuery later) {
        ToolResult pushed = call(on, "execute_hd_query", query.sql(), WINDOW);
        if (!check(table, "on", query, pushed)) {
            fault(table, "on", query, pushed.text());
            return;
        }
        if (pushed.value().at("/fetched/0/records").asInt() < table.rows.size()) {
            count("left records behind");
            ToolResult followUp = call(on, "execute_raw_sql_query", later.sql(), pushed.fetchId() + ", max_rows: 500");
            if (followUp.text().startsWith("NOT_FETCHED: This fetch holds only")) {
                count("follow-up refused");
            } else if (check(table, "after " + query.sql(), later, followUp)) {
                count("follow-up answered from a part");
            }
        }
    }

    private boolean check(RandomTable table, String way, RandomQuery query, ToolResult result) {
        return check(table, way, query, result, JsonNode::toString);
    }

    /**
     * Compares the result with the expected rows, and returns whether the query was answered. A clear error about
     * number types is not a fault, because DuckDB cannot compare every pair of them.
     */
    private boolean check(
            RandomTable table, String way, RandomQuery query, ToolResult result, Function<JsonNode, String> format) {
        if (result.isError()) {
            if (!result.text()
                    .matches(
                            "INVALID_SQL: .*(would be rounded|out of range|not with an integer column that is wide enough|Cannot (mix|compare) values|Could not cast value).*")) {
                fault(table, way, query, result.text());
            }
            return false;
        }
        List<String> rows = sortedRows(result, format);
        if (!rows.equals(query.rows().stream().sorted().toList())) {
            fault(table, way, query, rows + " and not " + query.rows());
        }
        return true;
    }

    private void fault(RandomTable table, String way, RandomQuery query, String what) {
        String fields = table.fields.stream()
                .map(field -> field.name() + " " + field.type()
                        + (field.offsetUnit() == null ? "" : " " + field.offsetUnit()))
                .collect(joining(", "));
        faults.add("\nFAULT " + way + ": " + query.sql() + " over (" + fields + ") gave " + what);
        System.out.println(faults.get(faults.size() - 1));
    }

    private void count(String what) {
        counts.merge(what, 1, Integer::sum);
    }

    private static ToolResult call(RunningService service, String tool, String sql, String arguments) {
        return service.client().callAsync(tool, sql, arguments).join();
    }
}
