package io.hdmcp.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.DoubleConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Shows how far the reading of a dataset has come: as a bar on a terminal, and otherwise in the log. */
final class ProgressBar implements DoubleConsumer, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProgressBar.class);
    private static final int WIDTH = 20;

    private final String name;
    private final boolean onTerminal = isOnTerminal();
    private final long intervalNanos = (onTerminal ? Duration.ofMillis(200) : Duration.ofSeconds(3)).toNanos();
    private long lastShownNanos = System.nanoTime();
    private volatile boolean isDrawn;

    ProgressBar(String name) {
        this.name = name;
    }

    /** Java tells only of standard input and output, which are often redirected when standard error is not. */
    @SuppressWarnings("SystemConsoleNull") // Only JDK 22 to 24 have a console without a terminal.
    private static boolean isOnTerminal() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString().matches("/dev/(pts|tty).*");
        } catch (IOException notLinux) {
            return System.console() != null;
        }
    }

    @Override
    public void accept(double fraction) {
        if (System.nanoTime() - lastShownNanos < intervalNanos) {
            return;
        }
        lastShownNanos = System.nanoTime();
        int filled = (int) (Math.min(1, fraction) * WIDTH);
        String bar = "Reading %s [%s%s] %3.0f%%"
                .formatted(name, "#".repeat(filled), ".".repeat(WIDTH - filled), 100 * Math.min(1, fraction));
        if (onTerminal) {
            System.err.print("\r" + bar);
            isDrawn = true;
        } else {
            LOG.info("{}", bar);
        }
    }

    @Override
    public void close() {
        if (isDrawn) {
            System.err.print("\r\033[K");
        }
    }
}
