package io.hdmcp.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.github.luben.zstd.Zstd;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.testing.EngineProcesses;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs the built jar in separate processes. The only JVM flag sets a temp folder that the tests can inspect. */
class JarIT {
    @TempDir
    private Path folder;

    private final List<Process> processes = new ArrayList<>();
    private Path jar = Path.of("target/hd-mcp.jar").toAbsolutePath();

    @AfterEach
    void stopAll() throws InterruptedException {
        for (Process process : processes) {
            process.destroyForcibly().waitFor();
        }
    }

    private Process start(String name, Map<String, String> settings, String... arguments) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Djava.io.tmpdir=" + Files.createDirectories(folder.resolve("tmp")),
                        "-jar",
                        jar.toString())
                .directory(folder.toFile())
                .redirectOutput(folder.resolve(name + ".out").toFile())
                .redirectError(folder.resolve(name + ".err").toFile());
        builder.command().addAll(List.of(arguments));
        builder.environment()
                .putAll(Map.of(
                        "MCP_LISTEN_PORT",
                        "0",
                        "MCP_STREAM_PORT",
                        "0",
                        "HD_MCP_CACHE_DIR",
                        folder.resolve("cache").toString(),
                        "FERMIHDI_DATA_RETURN_PORT",
                        "0",
                        "FERMIHDI_DATA_PLANE_SUBNET",
                        "127.9.9.9/32"));
        builder.environment().putAll(settings);
        processes.add(builder.start());
        return processes.get(processes.size() - 1);
    }

    private String awaitUrl(String name) throws IOException {
        Pattern ready = Pattern.compile("Ready\\. .*? at (http://[\\d.:]+)");
        await().atMost(Duration.ofMinutes(1))
                .until(() -> ready.matcher(Files.readString(folder.resolve(name + ".err")))
                        .find());
        return ready.matcher(Files.readString(folder.resolve(name + ".err")))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    @Test
    void aServiceQueriesASeparateLocalInstanceAndBothLeaveNothingBehind() throws Exception {
        Process local = start(
                "local", Map.of(), "local", "--port", "0", "--demo", "--data", "sample=" + RunningService.flowsFile());
        Files.writeString(folder.resolve("proxies.yaml"), "proxies: {lab: {url: '" + awaitUrl("local") + "'}}");
        Process serve = start("serve", Map.of(), "serve");
        McpClient client = new McpClient(URI.create(awaitUrl("serve") + "/"), null).initialize("2025-11-25");
        client.execute("SELECT count(*) > 1000 FROM flows", "last_seconds: 300").hasRows("[[true]]");
        client.followUp("SELECT count(*) FROM flows WHERE src = '10.0.1.77' AND dst_port = 8443")
                .hasRows("[[5]]");

        Process query = start("query", Map.of(), "query", "--format", "csv", "SELECT sum(bytes) AS total FROM sample");
        assertThat(query.waitFor()).isZero();
        assertThat(folder.resolve("query.out")).hasContent("total\n6028067692");

        for (Process process : List.of(serve, local)) {
            process.destroy();
            process.waitFor();
        }
        assertThat(Files.readString(folder.resolve("serve.err"))).doesNotContain(" WARN ", " ERROR ", "Exception");
        assertThat(folder.resolve("serve.out")).isEmptyFile();
        assertThat(folder.resolve("tmp")).isEmptyDirectory();
    }

    @Test
    void theNextStartCleansUpAfterAKilledProcessAndLeavesALiveOneAlone() throws Exception {
        String data = "sample=" + RunningService.flowsFile();
        start("live", Map.of(), "serve", "--data", data);
        McpClient live = new McpClient(URI.create(awaitUrl("live") + "/"), null);
        String fetch = live.execute("FROM sample").fetchId();
        List<Path> ofTheLiveProcess = filesLeft();

        Path zstd = ServedFiles.writeOldFile(folder.resolve("z.zst"), Zstd.compress("n\n1\n".getBytes(UTF_8)));
        Process killed = start("killed", Map.of(), "serve", "--demo", "--data", data, "--data", zstd.toString());
        new McpClient(URI.create(awaitUrl("killed") + "/"), null)
                .execute("FROM flows", "proxy_name: 'demo', last_seconds: 60")
                .value();
        killed.destroyForcibly().waitFor();
        Files.delete(zstd);
        // Simulates the file left by a process that is killed while the DuckDB driver unpacks its library.
        Files.setLastModifiedTime(
                Files.createFile(folder.resolve("tmp/libduckdb_java1.so")), FileTime.fromMillis(1000));
        assertThat(filesLeft()).hasSizeGreaterThan(ofTheLiveProcess.size() + 3);

        assertThat(start("next", Map.of(), "query", "--demo", "SELECT 1").waitFor())
                .isZero();

        assertThat(filesLeft()).containsExactlyInAnyOrderElementsOf(ofTheLiveProcess);
        live.followUp("SELECT count(*) FROM sample", fetch).hasRows("[[108]]");
    }

    private List<Path> filesLeft() throws IOException {
        try (Stream<Path> temp = Files.walk(folder.resolve("tmp"));
                Stream<Path> cache = Files.walk(folder.resolve("cache"))) {
            return Stream.concat(temp, cache)
                    .filter(file -> (file.toFile().isFile() && file.toFile().length() > 0)
                            || file.toString().endsWith(".so"))
                    .toList();
        }
    }

    @Test
    void processesThatStartTogetherShareOneImport() throws Exception {
        Path log = ServedFiles.writeOldFile(
                folder.resolve("log.csv"), ("ts,n\n" + "1767225600,3\n".repeat(500_000)).getBytes(UTF_8));
        List<String> names = List.of("a", "b", "c");
        for (String name : names) {
            start(name, Map.of(), "serve", "--data", log.toString());
        }

        for (String name : names) {
            new McpClient(URI.create(awaitUrl(name) + "/"), null)
                    .execute("SELECT sum(n) FROM log")
                    .hasRows("[[1500000]]");
        }
        List<Path> segments = segmentsLeft();
        assertThat(segments)
                .as("one in the cache, and each process's link to it")
                .hasSize(4);
        for (Path segment : segments) {
            assertThat(Files.isSameFile(segment, segments.get(0))).isTrue();
        }
    }

    @Test
    void anImportIsReusedOnlyByTheBuildThatMadeIt() throws Exception {
        List<Path> first = segmentsAfterAQuery();
        jar = Files.copy(jar, folder.resolve("copy.jar"));
        assertThat(segmentsAfterAQuery()).isEqualTo(first);

        try (FileSystem content = FileSystems.newFileSystem(jar)) {
            Path manifest = content.getPath("META-INF/MANIFEST.MF");
            Files.writeString(manifest, Files.readString(manifest).replaceFirst("\\+\\d{4}-", "+1999-"));
        }
        assertThat(segmentsAfterAQuery()).hasSize(1).isNotEqualTo(first);
    }

    @Test
    void standardInputIsADatasetThatLeavesNothingBehind() throws Exception {
        Process query = start(
                "piped",
                Map.of(),
                "query",
                "--format",
                "csv",
                "--data",
                "-",
                "SELECT sum(n), min(file) FROM stdin, stdin_rejects");
        try (OutputStream input = query.getOutputStream()) {
            input.write("{\"n\": 1}\n{\"n\"\n{\"n\": 20}".getBytes(UTF_8));
        }
        assertThat(query.waitFor()).isZero();
        assertThat(folder.resolve("piped.out")).content().contains("21,standard input");
        assertThat(filesLeft()).isEmpty();

        assertThat(start("served", Map.of(), "serve", "--data", "-").waitFor()).isNotZero();
        assertThat(folder.resolve("served.err")).content().contains("only the query command");
    }

    @Test
    void aMissingProgramIsNamedAndTheOtherDatasetsAreServed() throws Exception {
        Path capture = Files.write(
                folder.resolve("a.pcap"), HexFormat.of().parseHex("d4c3b2a1020004000000000000000000ffff000001000000"));
        start(
                "serve",
                Map.of("PATH", folder.toString()),
                "serve",
                "--data",
                capture.toString(),
                "--data",
                "d=" + RunningService.flowsFile());
        McpClient client = new McpClient(URI.create(awaitUrl("serve")), null);
        client.execute("FROM a", "").failsWith("UPSTREAM", "the program nfpcapd", "Install the package nfdump");
        client.execute("SELECT count(*) FROM d", "").hasRows("[[108]]");
    }

    private List<Path> segmentsAfterAQuery() throws Exception {
        Process query = start("query", Map.of(), "query", "--data", "d=" + RunningService.flowsFile(), "FROM d");
        assertThat(query.waitFor()).isZero();
        return segmentsLeft();
    }

    private List<Path> segmentsLeft() throws IOException {
        return filesLeft().stream()
                .filter(file -> file.toString().endsWith(".parquet"))
                .toList();
    }

    @Test
    void aTakenPortStopsTheStartAndNamesItsSetting() throws Exception {
        try (ServerSocket taken = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            for (String setting : List.of("MCP_LISTEN_PORT", "FERMIHDI_DATA_RETURN_PORT")) {
                assertThat(start("serve", Map.of(setting, "" + taken.getLocalPort()), "serve", "--demo")
                                .waitFor())
                        .isEqualTo(1);
                assertThat(Files.readString(folder.resolve("serve.err")))
                        .contains(setting)
                        .doesNotContain("\tat ");
            }
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theEngineGetsNoSecretAndNoSocketAndEndsWithAKilledService() throws Exception {
        Process serve = start("serve", Map.of("SOME_TOKEN", "swordfish"), "serve", "--demo");
        McpClient client = new McpClient(URI.create(awaitUrl("serve") + "/"), null);
        ProcessHandle engine = EngineProcesses.of(serve.toHandle()).get(0);
        Path proc = Path.of("/proc/" + engine.pid());

        assertThat(Files.readString(proc.resolve("environ"))).contains("PATH=").doesNotContain("swordfish", "HD_MCP");
        String listening = Files.readString(proc.resolve("net/tcp")) + Files.readString(proc.resolve("net/tcp6"));
        for (Path descriptor : PrivateFiles.list(proc.resolve("fd"), "*")) {
            String target = Files.readSymbolicLink(descriptor).toString();
            assertThat(target.startsWith("socket:") && listening.contains(" " + target.replaceAll("\\D", "") + " "))
                    .as(target)
                    .isFalse();
        }

        var unused = client.callAsync(
                "execute_hd_query", "SELECT levenshtein(repeat('a', 500000), repeat('b', 500000))", "");
        await().atMost(Duration.ofMinutes(1)).until(() -> EngineProcesses.hasBusyWorker(engine));
        serve.destroyForcibly();
        // If no process reaps the orphaned engine, it remains as a zombie, whose command line is empty.
        await().until(() -> EngineProcesses.commandLineOf(engine).isEmpty());
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aRunawayStaysWithinTheMemoryLimit() throws Exception {
        Process serve = start("serve", Map.of("HD_MCP_MEMORY", "512MB"), "serve", "--demo");
        McpClient client = new McpClient(URI.create(awaitUrl("serve") + "/"), null);

        CompletableFuture<ToolResult> runaway =
                client.callAsync("execute_hd_query", "SELECT list(dst) OVER () FROM flows", "last_seconds: 3600");
        long peak = 0;
        while (!runaway.isDone()) {
            peak = Math.max(peak, EngineProcesses.treeBytes(serve.toHandle()));
            Thread.sleep(5);
        }

        runaway.get().failsWith("TOO_LARGE");
        assertThat(peak).isBetween(512_000_000L, 1_412_000_000L);
        client.execute("SELECT count(*) > 0 FROM flows", "last_seconds: 60").hasRows("[[true]]");
    }

    @Test
    void anIncompatibleDuckDbDriverStopsTheStartWithAMessage() throws Exception {
        jar = Files.copy(jar, folder.resolve("copy.jar"));
        try (FileSystem content = FileSystems.newFileSystem(jar)) {
            // Simulates a driver upgrade by renaming a private field in every class of the driver.
            for (Path driverClass : PrivateFiles.list(content.getPath("org/duckdb"), "*.class")) {
                Files.writeString(
                        driverClass,
                        Files.readString(driverClass, ISO_8859_1).replace("connRef", "connPtr"),
                        ISO_8859_1);
            }
        }

        assertThat(start("serve", Map.of(), "serve", "--demo").waitFor()).isEqualTo(1);
        assertThat(Files.readString(folder.resolve("serve.err")))
                .contains("The engine process could not start", "does not work with this DuckDB driver", "connRef")
                .doesNotContain("\tat ");
    }

    /** Waits until the process uses almost no CPU, which means that the idle reader's backpressure has paused it. */
    private static void awaitIdle(Process process) {
        AtomicReference<Duration> used = new AtomicReference<>(Duration.ZERO);
        await().pollInterval(Duration.ofMillis(300)).until(() -> {
            Duration now = process.info().totalCpuDuration().orElseThrow();
            return now.minus(used.getAndSet(now)).toMillis() < 30;
        });
    }

    @Test
    void noCommandIsWrongUsage() throws Exception {
        assertThat(start("none", Map.of()).waitFor()).isEqualTo(2);
    }

    @Test
    void aResultLargerThanTheHeapReachesASlowReaderThroughDataExplore() throws Exception {
        Process serve = start(
                "serve",
                Map.of("JAVA_TOOL_OPTIONS", "-Xmx96m", "HD_EXPLORE_PORT", "0"),
                "serve",
                "--demo",
                "--explore");
        awaitUrl("serve");
        URI url = URI.create(Files.readString(folder.resolve("serve.err"))
                .replaceFirst("(?s).*Data Explore at (\\S+).*", "$1/api/v1/query"));
        try (SseClient stream = SseClient.answering(
                new McpClient(url, null), "{\"sql_query\": \"SELECT range, repeat('x', 300) FROM range(1000000)\"}")) {
            stream.expect("accepted");
            stream.expect("columns");
            awaitIdle(serve);
            for (long rows = 0; rows < 1_000_000; ) {
                rows += stream.expect("rows").get("rows").size();
            }
            assertThat(stream.expect("done").get("row_count").asLong()).isEqualTo(1_000_000);
        }
    }
}
