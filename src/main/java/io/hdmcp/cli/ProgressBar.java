package io.hdmcp.cli;

import io.hdmcp.connector.files.FileFollower;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Shows how far the first imports have come: as bars on a terminal, and otherwise in the log. */
final class ProgressBar implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProgressBar.class);
    private static final int WIDTH = 20;
    private static final String ERASE_LINE = "\r\033[K";

    private final List<FileFollower> followers;
    private final boolean onTerminal = isOnTerminal();
    private boolean isDrawn;
    private boolean isClosed;

    /** It is shown until it is closed. */
    ProgressBar(Vertx vertx, List<FileFollower> followers) {
        this.followers = followers;
        // On a worker, as a terminal can block.
        vertx.setPeriodic(
                onTerminal ? 200 : 3000,
                timer -> vertx.executeBlocking(this::show).onSuccess(isOpen -> {
                    if (!isOpen) {
                        vertx.cancelTimer(timer);
                    }
                }));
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

    /** Shows the first import that is unfinished, so that it fits on one line. Returns whether there is more to show. */
    private synchronized boolean show() {
        Optional<FileFollower> importing = followers.stream()
                .filter(follower -> !follower.firstImport().isDone())
                .findFirst();
        if (isClosed || importing.isEmpty()) {
            close();
            return false;
        }
        double fraction = Math.min(1, importing.get().progress());
        int filled = (int) (fraction * WIDTH);
        String bar = "Reading %s [%s%s] %3.0f%%"
                .formatted(importing.get().name(), "#".repeat(filled), ".".repeat(WIDTH - filled), 100 * fraction);
        if (onTerminal) {
            // The cursor is left at the start, so that a log line overwrites the bar.
            System.err.print(ERASE_LINE + bar + "\r");
            isDrawn = true;
        } else {
            LOG.info("{}", bar);
        }
        return true;
    }

    @Override
    public synchronized void close() {
        if (isDrawn) {
            System.err.print(ERASE_LINE);
        }
        isDrawn = false;
        isClosed = true;
    }
}
