package io.hdmcp.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.json.Json;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.event.KeyValuePair;

/** Writes the log to standard error from a thread of its own, so that a pipe that nobody reads stops no event loop. */
final class LogWriter extends AppenderBase<ILoggingEvent> {
    private static final String AUDIT = "io.hdmcp.audit";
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
    volatile boolean asJson;

    /** Logback calls it under a lock. */
    @Override
    protected void append(ILoggingEvent event) {
        if (unwrittenBytes.get() > MAX_UNWRITTEN_BYTES) {
            droppedLines++;
            return;
        }
        if (droppedLines > 0) {
            write(line(
                    event.getInstant(),
                    Level.ERROR,
                    LogWriter.class.getName(),
                    droppedLines + " log lines were lost, as standard error was not being read",
                    List.of(),
                    ""));
            droppedLines = 0;
        }
        write(line(
                event.getInstant(),
                event.getLevel(),
                event.getLoggerName(),
                event.getFormattedMessage(),
                requireNonNullElse(event.getKeyValuePairs(), List.of()),
                ThrowableProxyUtil.asString(event.getThrowableProxy())));
    }

    private String line(
            Instant time, Level level, String logger, String message, List<KeyValuePair> fields, String stack) {
        if (!asJson) {
            return TIME.format(time) + " " + (level + " ").substring(0, 5) + " " + message
                    + fields.stream().map(field -> " " + field).collect(joining()) + "\n" + stack;
        }
        ObjectNode line = Json.object()
                .put("time", TIME.format(time))
                .put("level", level.toString())
                .put("logger", logger);
        if (logger.equals(AUDIT)) {
            // It is an object already, whose fields go beside these.
            String own = Json.ascii(line.put("message", "query"));
            return own.substring(0, own.length() - 1) + "," + message.substring(1) + "\n";
        }
        line.put("message", message);
        fields.forEach(field -> line.put(field.key, String.valueOf(field.value)));
        return Json.ascii(stack.isEmpty() ? line : line.put("stack", stack)) + "\n";
    }

    private void write(String text) {
        byte[] line = text.getBytes(UTF_8);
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
