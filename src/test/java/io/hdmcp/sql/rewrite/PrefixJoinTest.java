package io.hdmcp.sql.rewrite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.cli.RunningService;
import io.hdmcp.connector.files.FollowedPath;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Joins seeded addresses to seeded, overlapping prefixes, and compares each form of the join with plain Java. */
class PrefixJoinTest {
    private static final List<Address> HOSTS = new ArrayList<>();
    private static final List<Prefix> PREFIXES = new ArrayList<>();

    @TempDir
    private static Path folder;

    @AutoClose
    private static RunningService service;

    @BeforeAll
    static void start() throws Exception {
        Random random = new Random(19);
        Supplier<Address> address = () -> random.nextBoolean()
                ? Address.ofIpv4(0x0a00_0000 + random.nextInt(4096))
                : new Address(0x2001_0db8_0000_0000L + random.nextInt(2), -random.nextInt(2048) - 1L);
        Stream.generate(address).limit(3000).forEach(HOSTS::add);
        Stream.generate(address)
                .limit(300)
                .forEach(each -> PREFIXES.add(
                        Prefix.parse(each + "/" + ((each.isIpv4() ? 32 : 128) - random.nextInt(1 + random.nextInt(7))))
                                .orElseThrow()));
        Stream.of("10.0.4.0/22", "10.0.4.0/22", "255.255.255.255", "ff00::/8")
                .forEach(text -> PREFIXES.add(Prefix.parse(text).orElseThrow()));
        service =
                RunningService.withFiles(List.of(served("hosts", "addr,n", HOSTS), served("nets", "net,n", PREFIXES)));
    }

    private static FollowedPath served(String name, String header, List<?> values) throws IOException {
        String rows = values.stream().map(value -> value + ",1\n").collect(joining("", header + "\n", ",1\n"));
        return RunningService.follow(
                name, ServedFiles.writeOldFile(folder.resolve(name + ".csv"), rows.getBytes(UTF_8)));
    }

    /** Computes the expected count in plain Java, allowing for the one row with a NULL that each table also has. */
    private static long expected(String what) {
        long[] matches = HOSTS.stream()
                .mapToLong(host -> PREFIXES.stream()
                        .filter(prefix -> prefix.contains(host))
                        .count())
                .toArray();
        long pairs = LongStream.of(matches).sum();
        long unmatched = 1 + LongStream.of(matches).filter(count -> count == 0).count();
        long unused = 1
                + PREFIXES.stream()
                        .filter(prefix -> HOSTS.stream().noneMatch(prefix::contains))
                        .count();
        return Map.of(
                        "pairs",
                        pairs,
                        "left",
                        pairs + unmatched,
                        "right",
                        pairs + unused,
                        "matched",
                        HOSTS.size() + 1 - unmatched,
                        "unmatched",
                        unmatched,
                        "unused",
                        unused)
                .get(what);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pairs     | true  | FROM hosts JOIN nets ON addr <<= net
            pairs     | true  | FROM nets l JOIN hosts h ON l.net >>= h.addr AND l.n = 1
            pairs     | true  | FROM hosts, nets WHERE addr::VARCHAR <<= nets.net
            pairs     | true  | WITH l AS (FROM nets WHERE n = 1) SELECT l.* FROM hosts JOIN l ON addr <<= net
            pairs     | true  | SELECT addr FROM hosts JOIN (SELECT trim(net) AS renamed FROM nets) ON addr <<= renamed
            left      | true  | FROM hosts LEFT JOIN nets ON addr <<= net
            matched   | true  | FROM hosts SEMI JOIN nets ON addr <<= net
            unmatched | true  | FROM hosts ANTI JOIN nets ON addr <<= net
            matched   | true  | FROM hosts WHERE EXISTS (FROM nets WHERE addr <<= net)
            unmatched | true  | FROM hosts WHERE (SELECT count(*) FROM nets WHERE addr <<= net) = 0
            right     | false | FROM nets LEFT JOIN hosts ON addr <<= net
            right     | false | FROM hosts RIGHT JOIN nets ON addr <<= net
            unused    | false | FROM nets WHERE NOT EXISTS (FROM hosts WHERE addr <<= net)
            pairs     | false | SELECT COLUMNS('n') FROM hosts JOIN nets ON addr <<= net
            """)
    void theRowsAreThoseOfThePlainJoin(String what, boolean usesIndex, String sql) throws Exception {
        ToolResult result = service.client().execute(sql, "").has("total_rows: " + expected(what));
        assertThat(result.value().get("columns").toString()).doesNotContain("hd_");
        String plan = service.client()
                .callAsync("explain_hd_query", sql, "analyze: true")
                .get()
                .value()
                .get("plan")
                .toString();
        assertThat(plan.contains("UNNEST")).as(plan).isEqualTo(usesIndex);
    }

    @Test
    void aListThatIsNotTheSameTwiceIsRefused() throws Exception {
        service.client()
                .execute("FROM hosts JOIN (FROM nets WHERE random() < 0.5) ON addr <<= net", "")
                .failsWith("INVALID_SQL", "read twice");
    }

    @Test
    void aStatementMayHaveSeveral() throws Exception {
        long squares = HOSTS.stream()
                .mapToLong(host -> PREFIXES.stream()
                        .filter(prefix -> prefix.contains(host))
                        .count())
                .map(count -> count * count)
                .sum();
        ToolResult result = service.client()
                .execute("FROM hosts JOIN nets a ON addr <<= a.net JOIN nets b ON addr <<= b.net", "")
                .has("total_rows: " + squares);
        assertThat(result.value().get("columns")).hasSize(6);
        assertThat(service.client()
                        .callAsync(
                                "explain_hd_query",
                                "FROM hosts JOIN nets a ON addr <<= a.net JOIN nets b ON addr <<= b.net",
                                "analyze: true")
                        .get()
                        .value()
                        .get("plan")
                        .toString())
                .doesNotContain("hd_first(");
    }
}
