package io.hdmcp.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Writes the log to standard error from a thread of its own, so that a pipe that nobody reads stops no event loop. */
final class LogWriter extends AppenderBase<ILoggingEvent> {
    private static final long MAX_UNWRITTEN_BYTES = 16 << 20;
    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

    private final ExecutorService writer = Executors.newSingleThreadExecutor(work -> {
        Thread thread = new Thread(work, "log");
        thread.setDaemon(true);
        return thread;
    });
    private final AtomicLong unwrittenBytes = new AtomicLong();
    private long droppedLines;

    /** Logback calls it under a lock. */
    @Override
    protected void append(ILoggingEvent event) {
        if (unwrittenBytes.get() > MAX_UNWRITTEN_BYTES) {
            droppedLines++;
            return;
        }
        if (droppedLines > 0) {
            write(event, Level.ERROR, droppedLines + " log lines were lost, as standard error was not being read\n");
            droppedLines = 0;
        }
        write(
                event,
                event.getLevel(),
                event.getFormattedMessage() + "\n" + ThrowableProxyUtil.asString(event.getThrowableProxy()));
    }

    private void write(ILoggingEvent event, Level level, String text) {
        byte[] line =
                (TIME.format(event.getInstant()) + " " + (level + " ").substring(0, 5) + " " + text).getBytes(UTF_8);
        unwrittenBytes.addAndGet(line.length);
        writer.execute(() -> {
            System.err.write(line, 0, line.length);
            unwrittenBytes.addAndGet(-line.length);
        });
    }

    /** Blocks, for a second at most. */
    void flush() {
        CompletableFuture.runAsync(() -> {}, writer)
                .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                .join();
    }
}
