package io.hdmcp.testing;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.model.address.Address;
import java.io.File;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/**
 * Two real ClickHouse servers on loopback, which are the shards of the cluster 'both'. The cluster 'lax' contains only
 * the second server, and connects as the user 'lax', whose profile allows partial results. If the server is not
 * installed, the test is skipped, or fails when {@code -Dclickhouse.required=true} is set.
 */
public final class ClickHouseCluster implements AutoCloseable {
    private static final Path CURRENT_SERVER = Path.of(
                    "src/test/referee/node_modules/@chdb",
                    System.getProperty("os.arch").equals("amd64") ? "lib-linux-x64-gnu" : "lib-linux-arm64-gnu",
                    "libchdb.so")
            .toAbsolutePath();
    private static final Path OLD_SERVER = Path.of("/usr/sbin/clickhouse-server");

    /** The servers' time zone is far from UTC, so that any dependence on it changes a test's result. */
    private static final String TIME_ZONE = "Asia/Kolkata";

    public final Path folder = Files.createTempDirectory("hd-mcp-clickhouse-");
    private final int secondNativePort = Ports.unused();
    private final DrainingRelay toSecondShard = new DrainingRelay(secondNativePort);
    private final boolean isOld;
    private final List<Process> servers = new ArrayList<>();
    private final List<Integer> httpPorts = List.of(Ports.unused(), Ports.unused());

    /** Starts a current ClickHouse version, which {@code npm ci} installs in src/test/referee. */
    public static ClickHouseCluster current() throws Exception {
        return new ClickHouseCluster(CURRENT_SERVER);
    }

    /** Starts ClickHouse 18.16, from Debian's package. */
    public static ClickHouseCluster old() throws Exception {
        return new ClickHouseCluster(OLD_SERVER);
    }

    private ClickHouseCluster(Path server) throws Exception {
        if (!Files.exists(server)) {
            close();
            assertThat(Boolean.getBoolean("clickhouse.required"))
                    .as(server + " is missing")
                    .isFalse();
            Assumptions.abort(server + " is not installed");
        }
        isOld = server.equals(OLD_SERVER);
        List<Integer> nativePorts = List.of(Ports.unused(), secondNativePort);
        Files.writeString(folder.resolve("password"), "pass word\n");
        try (InputStream users = getClass().getResourceAsStream("/clickhouse-users.xml")) {
            Files.copy(users, folder.resolve("users.xml"));
        }
        for (int shard = 0; shard < 2; shard++) {
            Path data = folder.resolve("data" + shard);
            Path config = Files.writeString(folder.resolve(shard + ".xml"), """
                    <yandex>%s<listen_host>127.0.0.1</listen_host>
                      <http_port>%d</http_port><tcp_port>%d</tcp_port><path>%s/</path><users_config>%s</users_config>
                      <mark_cache_size>100000000</mark_cache_size>
                      <remote_servers><both>%s</both><lax><shard><replica><host>127.0.0.1</host><port>%d</port><user>lax</user><password>pass word</password></replica></shard></lax></remote_servers></yandex>""".formatted(
                    // The current server traces every statement if any logger is configured.
                    isOld ? "<logger><level>error</level><console>1</console></logger>" : "",
                    httpPorts.get(shard),
                    nativePorts.get(shard),
                    data,
                    folder.resolve("users.xml"),
                    Stream.of(nativePorts.get(0), toSecondShard.port())
                            .map("<shard><replica><host>127.0.0.1</host><port>%d</port></replica></shard>"::formatted)
                            .collect(joining()),
                    toSecondShard.port()));
            ProcessBuilder builder = new ProcessBuilder(command(data, config))
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(folder.resolve(shard + ".log").toFile());
            builder.environment().put("TZ", TIME_ZONE);
            servers.add(builder.start());
        }
        await().atMost(Duration.ofMinutes(1))
                .ignoreExceptions()
                .until(() -> run(0, "SELECT 1").equals(run(1, "SELECT 1")));
    }

    private List<String> command(Path data, Path config) {
        return isOld
                ? List.of(OLD_SERVER.toString(), "--config-file=" + config)
                : List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xss8m",
                        "-cp",
                        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                                .map(entry -> Path.of(entry).toAbsolutePath().toString())
                                .collect(joining(File.pathSeparator)),
                        EmbeddedClickHouse.class.getName(),
                        CURRENT_SERVER.toString(),
                        data.toString(),
                        config.toString());
    }

    public String url() {
        return "http://127.0.0.1:" + httpPorts.get(0);
    }

    public String run(int shard, String sql) throws Exception {
        HttpResponse<String> reply = McpClient.send(HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + httpPorts.get(shard) + "/?insert_distributed_sync=1"))
                .POST(HttpRequest.BodyPublishers.ofString(sql)));
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        return reply.body().strip();
    }

    /** Creates a Distributed table over a table named NAME_part on each shard. */
    public void create(String name, String columns) throws Exception {
        for (int shard = 0; shard < 2; shard++) {
            run(shard, "CREATE TABLE " + name + "_part (" + columns + ") ENGINE = MergeTree ORDER BY ts");
        }
        run(
                0,
                "CREATE TABLE " + name + " (" + columns + ") ENGINE = Distributed(both, default, " + name
                        + "_part, toUInt32(ts))");
    }

    /** Loads flows.csv and hosts.csv. The column types suit version 18.16, which has no boolean or address type. */
    public ClickHouseCluster withTestData() throws Exception {
        create(
                "flows",
                "ts DateTime, src UInt32, dst UInt32, src_port UInt16, dst_port UInt16, protocol UInt8, tcp_flags UInt8, packets UInt32, bytes UInt32");
        insert(
                "flows",
                (column, value) -> column == 1 || column == 2
                        ? "" + Address.parse(value).orElseThrow().ipv4Number()
                        : value);
        create(
                "hosts",
                "ts DateTime, addr Nullable(FixedString(16)), name Nullable(String), up Nullable("
                        + (isOld ? "UInt8" : "Bool") + "), score Nullable(Float64), as_number Nullable(UInt32)");
        insert("hosts", (column, value) -> switch (column) {
            case 1 ->
                "%032x".formatted(Address.parse(value).orElseThrow().number()).replaceAll("..", "\\\\x$0");
            case 3 -> value.equals("true") ? "1" : "0";
            default -> value;
        });
        return this;
    }

    private void insert(String table, BiFunction<Integer, String, String> convert) throws Exception {
        String rows = Files.readAllLines(RunningService.flowsFile().resolveSibling(table + ".csv")).stream()
                .skip(1)
                .map(line -> line.split(",", -1))
                .map(cells -> IntStream.range(0, cells.length)
                        .mapToObj(i -> i == 0
                                ? "" + Instant.parse(cells[0]).getEpochSecond()
                                : cells[i].isEmpty() ? "\\N" : convert.apply(i, cells[i]))
                        .collect(joining("\t", "", "\n")))
                .collect(joining());
        run(0, "INSERT INTO " + table + " FORMAT TabSeparated\n" + rows);
    }

    public String connectorList() {
        return connectorList(
                "address_columns: [flows.src, flows.dst, hosts.addr], tables: {flows: {time_column: ts}, hosts: {time_column: ts}}");
    }

    /** Returns the text of a proxies.yaml with one entry, named ch, that also has the given YAML keys. */
    public String connectorList(String keys) {
        return "proxies: {ch: {type: clickhouse, url: '" + url() + "', " + keys + "}}";
    }

    public void kill(int shard) throws InterruptedException {
        servers.get(shard).destroyForcibly().waitFor();
    }

    @Override
    public void close() throws Exception {
        toSecondShard.close();
        for (int shard = 0; shard < servers.size(); shard++) {

            kill(shard);
        }
        try (Stream<Path> files = Files.walk(folder)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        }
    }
}
