package io.hdmcp.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hdmcp.testing.EngineProcesses;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A server JVM that the benchmark starts on free loopback ports. */
final class ChildJvm implements AutoCloseable {
    static final Path JDK = Path.of(System.getProperty("java.home"), "bin");

    final URI url;
    private final Process process;
    private final Path log;

    ChildJvm(Path folder, int niceness, Map<String, String> settings, String... arguments) throws IOException {
        log = Files.createTempFile(folder, "child", ".log");
        ProcessBuilder builder = new ProcessBuilder(
                        "nice", "-n", "" + niceness, JDK.resolve("java").toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.command().addAll(List.of(arguments));
        builder.environment()
                .putAll(Map.of(
                        "MCP_LISTEN_PORT",
                        "0",
                        "MCP_STREAM_PORT",
                        "0",
                        "HD_MCP_SPILL_DIR",
                        folder.toString(),
                        "FERMIHDI_DATA_RETURN_PORT",
                        "0",
                        "FERMIHDI_DATA_RETURN_HOST",
                        "127.0.0.1"));
        builder.environment().putAll(settings);
        process = builder.start();
        Pattern ready = Pattern.compile("Ready\\. .*? at (http://[\\d.:]+)");
        await().pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMinutes(10))
                .failFast(() -> assertThat(process.isAlive()).as(log()).isTrue())
                .until(() -> ready.matcher(log()).find());
        url = URI.create(
                ready.matcher(log()).results().findFirst().orElseThrow().group(1) + "/");
    }

    String log() throws IOException {
        return Files.readString(log);
    }

    /**
     * Returns the sum of the peak resident memory of this process and of its engine processes. The peaks may have
     * occurred at different times. Linux only.
     */
    long peakMegabytes() throws IOException {
        long kilobytes = 0;
        for (ProcessHandle each :
                Stream.concat(Stream.of(process.toHandle()), process.children()).toList()) {
            kilobytes += Long.parseLong(Files.readString(Path.of("/proc/" + each.pid() + "/status"))
                    .replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1"));
        }
        return kilobytes * 1024 / 1_000_000;
    }

    /** Returns the current resident memory of this process and its engine processes. */
    long treeMegabytes() {
        return EngineProcesses.treeBytes(process.toHandle()) / 1_000_000;
    }

    /** Returns the heap in use after a full garbage collection. */
    long liveHeapBytes() throws Exception {
        return Long.parseLong(output(JDK.resolve("jcmd").toString(), "" + process.pid(), "GC.class_histogram")
                .replaceFirst("(?s).*Total\\s+\\d+\\s+(\\d+).*", "$1"));
    }

    static String output(String... command) throws Exception {
        Process tool = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(tool.getInputStream().readAllBytes(), UTF_8);
        assertThat(tool.waitFor()).as(output).isZero();
        return output;
    }

    /** Kills the process without a graceful shutdown, for measurements that time only its start. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }
}
