package io.hdmcp.cli.logging;

import ch.qos.logback.classic.AsyncAppender;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.Appender;

/**
 * Queues log lines for Logback's writer thread, so that a full standard error pipe never blocks an event loop. Logback
 * itself limits only the number of queued lines, and drops further lines silently. This class also limits their size,
 * because an audit line can hold 128 KB of SQL, and it logs how many it dropped, so that a gap in the audit log shows.
 */
final class BoundedAsyncAppender extends AsyncAppender {
    private static final int MAX_QUEUED_LINES = 65_536;
    private static final long MAX_QUEUED_CHARACTERS = 16 << 20;

    private final LoggerContext loggers;
    private long queuedCharacters;
    private long droppedLines;

    BoundedAsyncAppender(LoggerContext loggers, Appender<ILoggingEvent> target) {
        this.loggers = loggers;
        setContext(loggers);
        // One more slot than the limit, for the line that reports a loss.
        setQueueSize(MAX_QUEUED_LINES + 1);
        setDiscardingThreshold(0);
        setNeverBlock(true);
        addAppender(target);
    }

    @Override
    protected synchronized void append(ILoggingEvent event) {
        int queuedLines = getNumberOfElementsInQueue();
        // Logback's thread always takes the whole queue at once.
        if (queuedLines == 0) {
            queuedCharacters = 0;
        }
        if (queuedLines >= MAX_QUEUED_LINES || queuedCharacters > MAX_QUEUED_CHARACTERS) {
            droppedLines++;
            return;
        }
        if (droppedLines > 0) {
            String loss = droppedLines + " log lines were lost, because standard error was not being read";
            super.append(new LoggingEvent("", loggers.getLogger(getClass()), Level.ERROR, loss, null, null));
            droppedLines = 0;
        }
        queuedCharacters += event.getFormattedMessage().length();
        super.append(event);
    }
}
