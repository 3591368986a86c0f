package io.hdmcp.cli.logging;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.Appender;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.spi.ContextAwareBase;
import io.hdmcp.config.Settings;
import org.slf4j.LoggerFactory;

/** Configures Logback in code, because parsing its XML and layout patterns would delay a stdio handshake. */
public final class Logging extends ContextAwareBase implements Configurator {
    private static final String OUR_LOGGER = "io.hdmcp";
    private static final String APPENDER = "stderr";

    private static volatile boolean asJson;

    @Override
    public ExecutionStatus configure(LoggerContext loggers) {
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(newAppender(loggers));
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
        loggers.getLogger(OUR_LOGGER).setLevel(Level.INFO);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    private static Appender<ILoggingEvent> newAppender(LoggerContext loggers) {
        ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
        console.setContext(loggers);
        console.setTarget("System.err");
        console.setEncoder(asJson ? LogEncoders.json() : LogEncoders.text());
        console.start();
        Appender<ILoggingEvent> async = new BoundedAsyncAppender(loggers, console);
        async.setName(APPENDER);
        async.start();
        return async;
    }

    public static void applyFormat(Settings.Operation settings) {
        asJson = settings.logsJson();
        // A flush installs a new appender, which uses the new format.
        flush();
    }

    /** Turns off warnings and information, for commands that report problems in their own output. */
    public static void logOnlyErrors() {
        ((Logger) LoggerFactory.getLogger(OUR_LOGGER)).setLevel(Level.ERROR);
    }

    /**
     * Writes out the queued lines, and blocks for a second at most. An asynchronous appender flushes only when it
     * stops, so a new one replaces it.
     */
    public static synchronized void flush() {
        Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
        Appender<ILoggingEvent> previous = root.getAppender(APPENDER);
        root.addAppender(newAppender(root.getLoggerContext()));
        root.detachAppender(previous);
        previous.stop();
    }
}
