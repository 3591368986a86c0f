package io.hdmcp.engine.result;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.address.Address;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Array;
import java.sql.Blob;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.duckdb.DuckDBStruct;
import org.jspecify.annotations.Nullable;

/**
 * Converts one cell to JSON. A number that a double cannot hold exactly becomes a string, so that a client that parses
 * numbers as doubles loses no precision.
 */
final class JsonCellWriter {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final BigInteger MAX_EXACT_IN_DOUBLE = BigInteger.ONE.shiftLeft(53);
    /**
     * DuckDB stores 'infinity' and '-infinity' as the extreme values of each time type, and the driver returns them as
     * ordinary dates.
     */
    private static final Set<Object> INFINITE = Set.of(
            LocalDate.ofEpochDay(Integer.MAX_VALUE),
            LocalDate.ofEpochDay(-Integer.MAX_VALUE),
            Instant.EPOCH.plusNanos(Long.MAX_VALUE),
            Instant.EPOCH.minusNanos(Long.MAX_VALUE),
            Instant.EPOCH.plus(Duration.ofNanos(Long.MAX_VALUE).multipliedBy(1000)),
            Instant.EPOCH.minus(Duration.ofNanos(Long.MAX_VALUE).multipliedBy(1000)));

    /**
     * The cell's remaining size budget. Each value costs 1, plus its length if it is a string, so the count never
     * exceeds the size of the JSON.
     */
    private long remainingCharacters;

    private final boolean hasLocalTimes;

    JsonCellWriter(long remainingCharacters, boolean hasLocalTimes) {
        this.hasLocalTimes = hasLocalTimes;
        this.remainingCharacters = remainingCharacters;
    }

    JsonNode json(@Nullable Object value) throws SQLException {
        remainingCharacters--;
        if (value == null) {
            return NODES.nullNode();
        } else if (value instanceof Number number) {
            return number(number);
        } else if (value instanceof Boolean truth) {
            return NODES.booleanNode(truth);
        } else if (value instanceof Array list) {
            ArrayNode items = NODES.arrayNode();
            try (ResultSet elements = list.getResultSet()) {
                while (remainingCharacters >= 0 && elements.next()) {
                    items.add(json(elements.getObject("VALUE")));
                }
            }
            return items;
        } else if (value instanceof DuckDBStruct struct) {
            return json(struct.getMap());
        } else if (value instanceof Map<?, ?> map) {
            ObjectNode entries = NODES.objectNode();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                if (remainingCharacters < 0) {
                    break;
                }
                JsonNode key = json(entry.getKey());
                entries.set(key.isTextual() ? key.asText() : key.toString(), json(entry.getValue()));
            }
            return entries;
        }
        String text = text(value);
        int kept = (int) Math.min(text.length(), Math.max(0, remainingCharacters + 1));
        remainingCharacters -= kept;
        return NODES.textNode(text.substring(0, kept));
    }

    private static JsonNode number(Number number) {
        if (number instanceof Double || number instanceof Float) {
            if (!Double.isFinite(number.doubleValue())) {
                return NODES.textNode(number.toString());
            }
            return number instanceof Float single ? NODES.numberNode(single) : NODES.numberNode(number.doubleValue());
        }
        if (number instanceof BigDecimal decimal) {
            boolean fitsDouble = decimal.toBigInteger().abs().compareTo(MAX_EXACT_IN_DOUBLE) <= 0
                    && BigDecimal.valueOf(decimal.doubleValue()).compareTo(decimal) == 0;
            return fitsDouble ? NODES.numberNode(decimal) : NODES.textNode(decimal.toPlainString());
        }
        BigInteger integer = number instanceof BigInteger big ? big : BigInteger.valueOf(number.longValue());
        return integer.abs().compareTo(MAX_EXACT_IN_DOUBLE) <= 0
                ? NODES.numberNode(integer.longValue())
                : NODES.textNode(integer.toString());
    }

    private String text(Object value) throws SQLException {
        if (value instanceof UUID uuid) {
            return Address.of(uuid).toString();
        } else if (value instanceof Timestamp time) {
            return text(time.toLocalDateTime());
        } else if (value instanceof LocalDateTime time) {
            return text(time.toInstant(ZoneOffset.UTC));
        } else if (value instanceof OffsetDateTime time) {
            return text(time.toInstant());
        } else if (value instanceof LocalTime time) {
            return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        } else if (value instanceof Blob blob) {
            return blob.length() == 0
                    ? ""
                    : HexFormat.of().withPrefix("\\x").formatHex(blob.getBytes(1, (int) blob.length()));
        } else if (INFINITE.contains(value)) {
            return value.toString().matches("-.*|1677.*") ? "-infinity" : "infinity";
        }
        return hasLocalTimes && value instanceof Instant ? value.toString().replace("Z", "") : value.toString();
    }
}
