package io.hdmcp.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.engine.result.ResultReader;
import io.hdmcp.engine.result.RowLimits;
import io.hdmcp.runtime.Jdbc;
import io.hdmcp.testing.TestJson;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Checks that an analyst's everyday queries return the same rows here as in plain DuckDB, where addresses are text. */
class EverydaySqlTest {
    private static final Path RESOURCES = Path.of("src/test/resources");

    @AutoClose
    private static RunningService service;

    @AutoClose
    private static Connection plain;

    @BeforeAll
    static void start() throws Exception {
        service = RunningService.withFiles(List.of(
                RunningService.follow("flows", RESOURCES.resolve("flows.csv")),
                RunningService.follow("hosts", RESOURCES.resolve("hosts.csv"))));
        plain = DriverManager.getConnection("jdbc:duckdb:");
        Jdbc.execute(plain, """
                SET TimeZone = 'UTC';
                CREATE TABLE flows AS SELECT * REPLACE (ts::TIMESTAMP AS ts) FROM '%1$s/flows.csv';
                CREATE TABLE hosts AS SELECT * REPLACE (ts::TIMESTAMP AS ts, replace(addr, '::ffff:', '') AS addr)
                FROM '%1$s/hosts.csv'""".formatted(RESOURCES));
    }

    static List<String> queries() throws IOException {
        List<String> lines = Files.readAllLines(RESOURCES.resolve("sql/everyday.sql"));
        assertThat(lines).hasSize(201);
        return lines.subList(1, lines.size());
    }

    @ParameterizedTest
    @MethodSource("queries")
    void getsPlainDuckDbsRows(String sql) throws Exception {
        JsonNode rows = service.client().execute(sql).value().get("rows");

        List<String> batches = new ArrayList<>();
        try (Statement statement = plain.createStatement()) {
            ResultReader.read(
                    statement.executeQuery(sql),
                    Set.of(),
                    new RowLimits(RowLimits.NONE, RowLimits.NONE, RowLimits.NONE),
                    batch -> batches.add(new String(batch.json(), UTF_8)));
        }
        JsonNode expected = TestJson.strictJson("[" + String.join(",", batches) + "]");
        assertThat(rows).as(sql).hasSameSizeAs(expected).isNotEmpty();
        if (!sql.contains("-- differs")) {
            assertThat(comparable(rows)).as(sql).isEqualTo(comparable(expected));
        }
    }

    /**
     * Returns the rows sorted and with fractions rounded, because a sum of doubles depends on the order of addition.
     */
    private static List<String> comparable(JsonNode rows) {
        return rows.valueStream()
                .map(row -> Pattern.compile("\\d+\\.\\d{9,}")
                        .matcher(row.toString().replace("ADDRESS", "VARCHAR"))
                        .replaceAll(number -> new BigDecimal(number.group())
                                .round(new MathContext(9))
                                .stripTrailingZeros()
                                .toPlainString()))
                .sorted()
                .toList();
    }
}
