package io.hdmcp.sql.pushdown;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.error.Failure;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A constant in a plan. {@code valueNode} has its value, or says that it is NULL. */
public record PlanConstant(JsonNode type, JsonNode valueNode) {
    static final PlanConstant FALSE =
            new PlanConstant(Json.object().put("id", "BOOLEAN"), Json.object().put("value", false));

    public static Optional<PlanConstant> of(JsonNode expression) {
        return expression.path("type").asText().equals("VALUE_CONSTANT")
                ? Optional.of(new PlanConstant(expression.at("/value/type"), expression.path("value")))
                : Optional.empty();
    }

    static boolean isInteger(String type) {
        return type.matches("U?((TINY|SMALL|BIG|HUGE)INT|INTEGER)");
    }

    static boolean isExactNumber(String type) {
        return isInteger(type) || type.equals("DECIMAL");
    }

    public boolean isNull() {
        return valueNode.path("is_null").asBoolean();
    }

    public String text() {
        return value().asText();
    }

    /** The elements of a list, or the fields of a row. */
    List<PlanConstant> elements() {
        JsonNode parts = value().path("children");
        JsonNode info = type.path("type_info");
        return IntStream.range(0, parts.size())
                .mapToObj(i -> new PlanConstant(
                        info.has("child_type")
                                ? info.get("child_type")
                                : info.path("child_types").path(i).path("second"),
                        parts.get(i)))
                .toList();
    }

    /**
     * Returns the constant as a number: a time in seconds, an address as its 128 bits, and a boolean as 0 or 1. Returns
     * empty for an infinite time or number, for NaN, and for other types.
     */
    public Optional<BigDecimal> number() {
        String id = type.path("id").asText();
        return switch (id) {
            case "BOOLEAN" -> Optional.of(value().asBoolean() ? BigDecimal.ONE : BigDecimal.ZERO);
            case "DOUBLE" ->
                Optional.of(value())
                        .filter(number -> number.isNumber() && Double.isFinite(number.doubleValue()))
                        .map(number -> new BigDecimal(number.doubleValue()));
            case "FLOAT" ->
                Optional.of(value())
                        .filter(number -> number.isNumber() && Double.isFinite(number.doubleValue()))
                        .map(number -> new BigDecimal(number.floatValue()));
            case "DECIMAL" ->
                Optional.of(
                        new BigDecimal(integer(), type.at("/type_info/scale").asInt()));
            case "UUID" -> Optional.of(new BigDecimal(integer().add(BigInteger.ONE.shiftLeft(127))));
            case "DATE" -> finite(Integer.MAX_VALUE).map(days -> days.multiply(BigDecimal.valueOf(86_400)));
            case "TIMESTAMP", "TIMESTAMP WITH TIME ZONE" ->
                finite(Long.MAX_VALUE).map(micros -> micros.movePointLeft(6));
            case "TIMESTAMP_NS" -> finite(Long.MAX_VALUE).map(nanos -> nanos.movePointLeft(9));
            default -> isInteger(id) ? Optional.of(new BigDecimal(integer())) : Optional.empty();
        };
    }

    /**
     * Returns an interval in microseconds, with a month counted as 30 days as in DuckDB's comparisons. Returns empty
     * for NULL and for other types.
     */
    public Optional<BigInteger> intervalMicros() {
        long days = value().path("months").asLong() * 30 + value().path("days").asLong();
        return type.path("id").asText().equals("INTERVAL") && !isNull()
                ? Optional.of(BigInteger.valueOf(days)
                        .multiply(BigInteger.valueOf(86_400_000_000L))
                        .add(value().path("micros").bigIntegerValue()))
                : Optional.empty();
    }

    public boolean hasMonths() {
        return value().path("months").asLong() != 0;
    }

    /** Returns this timestamp minus the given number of microseconds. */
    PlanConstant minusMicros(BigInteger micros) {
        return new PlanConstant(type, Json.object().put("value", integer().subtract(micros)));
    }

    private Optional<BigDecimal> finite(long infinity) {
        return Optional.of(integer())
                .filter(ticks -> ticks.abs().compareTo(BigInteger.valueOf(infinity)) < 0)
                .map(BigDecimal::new);
    }

    private BigInteger integer() {
        JsonNode value = value();
        return value.isObject()
                ? value.path("upper")
                        .bigIntegerValue()
                        .shiftLeft(64)
                        .add(value.path("lower").bigIntegerValue())
                : value.bigIntegerValue();
    }

    private JsonNode value() {
        return valueNode.path("value");
    }

    /** Formats the constant roughly as an SQL literal. */
    @Override
    public String toString() {
        String id = type.path("id").asText();
        if (isNull()) {
            return "NULL";
        }
        if (value().has("children")) {
            return elements().toString();
        }
        if (value().isTextual() || value().isBoolean() || id.matches("DOUBLE|FLOAT")) {
            return value().isTextual() ? Failure.quote(text()) : text();
        }
        return number().map(number -> switch (id.substring(0, 4)) {
                    case "UUID" -> "'" + Address.of(number.toBigInteger()) + "'";
                    case "DATE", "TIME" ->
                        "'"
                                + Instant.ofEpochSecond(
                                        number.longValue(),
                                        number.remainder(BigDecimal.ONE)
                                                .movePointRight(9)
                                                .longValue())
                                + "'";
                    default -> number.toPlainString();
                })
                .orElse(id);
    }
}
