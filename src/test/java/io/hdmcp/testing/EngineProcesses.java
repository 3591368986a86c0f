package io.hdmcp.testing;

import io.hdmcp.segment.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Inspects engine processes through the operating system. */
public final class EngineProcesses {
    private EngineProcesses() {}

    public static List<ProcessHandle> of(ProcessHandle parent) {
        return parent.children()
                .filter(child -> commandLineOf(child).contains("--enable-native-access"))
                .toList();
    }

    /** Returns the total resident memory of a process and its children. Shared pages count once per process. */
    public static long treeBytes(ProcessHandle service) {
        return Stream.concat(Stream.of(service), service.children())
                .mapToLong(process -> {
                    try {
                        return 1024
                                * Long.parseLong(Files.readString(Path.of("/proc/" + process.pid() + "/status"))
                                        .replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
                    } catch (IOException | NumberFormatException ended) {
                        return 0;
                    }
                })
                .sum();
    }

    public static String commandLineOf(ProcessHandle process) {
        return process.info().commandLine().orElse("");
    }

    /**
     * Returns whether a DuckDB worker in this JVM's engine processes stays busy for longer than planning takes. A
     * query's phase cannot show this, because the phase changes as soon as the statement is queued.
     */
    public static boolean isEvaluating() throws InterruptedException {
        for (int i = 0; i < 20; i++) {
            if (of(ProcessHandle.current()).stream().noneMatch(EngineProcesses::hasBusyWorker)) {
                return false;
            }
            Thread.sleep(20);
        }
        return true;
    }

    public static boolean hasBusyWorker(ProcessHandle engine) {
        return PrivateFiles.list(Path.of("/proc/" + engine.pid() + "/task"), "*").stream()
                .anyMatch(thread -> {
                    try {
                        return Files.readString(thread.resolve("stat")).contains("(duckdb-worker) R");
                    } catch (IOException ended) {
                        return false;
                    }
                });
    }
}
