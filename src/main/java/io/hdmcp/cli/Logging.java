package io.hdmcp.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.core.spi.ContextAwareBase;
import io.hdmcp.config.Settings;
import org.slf4j.LoggerFactory;

/** Sets the log up in code, as Logback's XML and patterns would delay a stdio handshake. */
public final class Logging extends ContextAwareBase implements Configurator {
    private static final String OURS = "io.hdmcp";
    private static final LogWriter WRITER = new LogWriter();

    @Override
    public ExecutionStatus configure(LoggerContext loggers) {
        WRITER.setContext(loggers);
        WRITER.start();
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(WRITER);
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
        loggers.getLogger(OURS).setLevel(Level.INFO);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    static void format(Settings.Operation settings) {
        WRITER.asJson = settings.logsJson();
    }

    /** For a command that prints whatever goes wrong as its result. */
    static void onlyErrors() {
        ((Logger) LoggerFactory.getLogger(OURS)).setLevel(Level.ERROR);
    }

    /** Before the process ends. Blocks briefly. */
    static void flush() {
        WRITER.flush();
    }
}
