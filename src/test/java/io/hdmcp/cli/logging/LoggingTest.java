package io.hdmcp.cli.logging;

import static io.hdmcp.testing.TestJson.json;
import static io.hdmcp.testing.TestJson.strictJson;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.AppenderBase;
import ch.qos.logback.core.encoder.Encoder;
import java.time.Instant;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;
import org.slf4j.event.KeyValuePair;

class LoggingTest {
    private final LoggerContext loggers = (LoggerContext) LoggerFactory.getILoggerFactory();

    private LoggingEvent event(String logger, String message, Throwable cause) {
        LoggingEvent event = new LoggingEvent("", loggers.getLogger(logger), Level.WARN, message, cause, null);
        event.setInstant(Instant.parse("2026-01-01T00:00:00Z"));
        return event;
    }

    private static String encode(Encoder<ILoggingEvent> encoder, ILoggingEvent event) {
        return new String(encoder.encode(event), UTF_8);
    }

    @Test
    void aLineHasTheDocumentedFieldsInBothFormats() {
        LoggingEvent event = event("io.hdmcp.x", "naïve", null);
        event.addKeyValuePair(new KeyValuePair("query_id", "q1"));
        assertThat(encode(LogEncoders.text(), event))
                .isEqualTo("2026-01-01T00:00:00.000Z WARN  naïve query_id=\"q1\"\n");
        assertThat(strictJson(encode(LogEncoders.json(), event)))
                .isEqualTo(
                        json(
                                "{time: '2026-01-01T00:00:00.000Z', level: 'WARN', logger: 'io.hdmcp.x', message: 'naïve', query_id: 'q1'}"));
    }

    @Test
    void auditFieldsAreTopLevelKeysInJson() {
        assertThat(strictJson(encode(
                        LogEncoders.json(), event("io.hdmcp.audit", "{\"audit\":\"fetch\",\"groups\":[]}", null))))
                .isEqualTo(
                        json(
                                "{time: '2026-01-01T00:00:00.000Z', level: 'WARN', logger: 'io.hdmcp.audit', message: 'query', audit: 'fetch', groups: []}"));
    }

    @Test
    void aJsonLineIsOneLineOfAsciiWhateverItHolds() {
        String line = encode(LogEncoders.json(), event("x", "a\nb\u2028\u009b", new IllegalStateException("cause")));
        assertThat(line).matches("[ -~]+\n");
        assertThat(strictJson(line).get("stack").asText()).contains("IllegalStateException: cause", "LoggingTest");
    }

    @ParameterizedTest
    @CsvSource({"1048576, 20, 3", "1, 65540, 4"})
    void linesThatNobodyReadsAreDroppedAndCounted(int characters, int lines, int dropped) {
        Queue<String> written = new ConcurrentLinkedQueue<>();
        CompletableFuture<Void> reading = new CompletableFuture<>();
        AppenderBase<ILoggingEvent> pipe = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent event) {
                written.add(event.getFormattedMessage());
                reading.join();
            }
        };
        pipe.start();
        BoundedAsyncAppender appender = new BoundedAsyncAppender(loggers, pipe);
        appender.start();
        appender.doAppend(event("x", "first", null));
        await().until(() -> !written.isEmpty());

        LoggingEvent line = event("x", "x".repeat(characters), null);
        for (int i = 0; i < lines; i++) {
            appender.doAppend(line);
        }
        reading.complete(null);
        await().until(() -> written.size() == 1 + lines - dropped);
        written.clear();
        appender.doAppend(event("x", "next", null));

        await().untilAsserted(() -> assertThat(written)
                .containsExactly(dropped + " log lines were lost, because standard error was not being read", "next"));
        appender.stop();
    }
}
