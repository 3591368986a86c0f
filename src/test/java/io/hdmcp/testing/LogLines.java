package io.hdmcp.testing;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** Captures every log line from its construction until it is closed. */
public final class LogLines extends AppenderBase<ILoggingEvent> implements AutoCloseable {
    public final List<String> lines = new CopyOnWriteArrayList<>();

    private final List<Logger> loggers = Stream.of(Logger.ROOT_LOGGER_NAME, "io.hdmcp.audit")
            .map(name -> (Logger) LoggerFactory.getLogger(name))
            .toList();

    public LogLines() {
        start();
        // A command that an earlier test ran may have changed the log level.
        ((Logger) LoggerFactory.getLogger("io.hdmcp")).setLevel(Level.INFO);
        loggers.forEach(logger -> logger.addAppender(this));
    }

    public List<JsonNode> audit() {
        return lines.stream()
                .filter(line -> line.startsWith("{"))
                .map(TestJson::strictJson)
                .toList();
    }

    @Override
    protected void append(ILoggingEvent event) {
        lines.add(event.getFormattedMessage() + ThrowableProxyUtil.asString(event.getThrowableProxy()));
    }

    @Override
    public void close() {
        loggers.forEach(logger -> logger.detachAppender(this));
    }
}
