package io.hdmcp.cli.logging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import ch.qos.logback.classic.encoder.JsonEncoder;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.Encoder;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.List;
import java.util.Locale;
import org.slf4j.event.KeyValuePair;

/** The encoders for the two log formats that HD_MCP_LOG_FORMAT selects. */
final class LogEncoders {
    private static final String AUDIT_LOGGER = "io.hdmcp.audit";
    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

    private LogEncoders() {}

    static Encoder<ILoggingEvent> text() {
        LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
        encoder.setCharset(UTF_8);
        encoder.setLayout(new LayoutBase<>() {
            @Override
            public String doLayout(ILoggingEvent event) {
                return TIME.format(event.getInstant()) + " " + (event.getLevel() + " ").substring(0, 5) + " "
                        + event.getFormattedMessage()
                        + fieldsOf(event).stream().map(field -> " " + field).collect(joining()) + "\n"
                        + ThrowableProxyUtil.asString(event.getThrowableProxy());
            }
        });
        return encoder;
    }

    /**
     * Returns the JSON encoder. Logback cannot rename its fields, so those whose names differ from docs/monitoring.md
     * are turned off and written here instead.
     */
    static Encoder<ILoggingEvent> json() {
        JsonEncoder encoder = new JsonEncoder() {
            @Override
            protected void appendCustomFields(StringBuilder line, ILoggingEvent event) {
                // An audit message is already a JSON object, so its members are merged into the log line.
                boolean isAudit = event.getLoggerName().equals(AUDIT_LOGGER);
                ObjectNode fields = Json.object()
                        .put("time", TIME.format(event.getInstant()))
                        .put("logger", event.getLoggerName())
                        .put("message", isAudit ? "query" : event.getFormattedMessage());
                fieldsOf(event).forEach(field -> fields.put(field.key, String.valueOf(field.value)));
                if (event.getThrowableProxy() != null) {
                    fields.put("stack", ThrowableProxyUtil.asString(event.getThrowableProxy()));
                }
                appendMembers(line, Json.toAsciiString(fields));
                if (isAudit) {
                    appendMembers(line, event.getFormattedMessage());
                }
            }
        };
        encoder.setWithSequenceNumber(false);
        encoder.setWithTimestamp(false);
        encoder.setWithNanoseconds(false);
        encoder.setWithThreadName(false);
        encoder.setWithLoggerName(false);
        encoder.setWithContext(false);
        encoder.setWithMDC(false);
        encoder.setWithKVPList(false);
        encoder.setWithMessage(false);
        encoder.setWithArguments(false);
        encoder.setWithThrowable(false);
        return encoder;
    }

    private static void appendMembers(StringBuilder line, String jsonObject) {
        line.append(',').append(jsonObject, 1, jsonObject.length() - 1);
    }

    private static List<KeyValuePair> fieldsOf(ILoggingEvent event) {
        return requireNonNullElse(event.getKeyValuePairs(), List.of());
    }
}
