package io.hdmcp.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.Prefix;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** The types of a named query's parameters. */
public enum ParameterType {
    NUMBER("a number"),
    INTEGER("a whole number"),
    TEXT("text"),
    ADDRESS("an IPv4 or IPv6 address"),
    PREFIX("a prefix such as 10.0.0.0/8, or an address"),
    TIME("a time in Unix seconds, or in ISO 8601 such as 2026-01-01T00:00:00Z");

    private static final Pattern DECIMAL = Pattern.compile("[+-]?\\d{1,38}(\\.\\d{1,38})?([eE][+-]?\\d{1,2})?");

    /** Completes "It must be ...". */
    public final String expected;

    ParameterType(String expected) {
        this.expected = expected;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Parses a parameter's value, or returns empty if the text is not a valid value of this type. */
    public Optional<SqlConstant> parse(String written) {
        String text = written.strip();
        return switch (this) {
            case NUMBER ->
                decimal(text)
                        .flatMap(number -> isWhole(number)
                                ? integerConstant(number)
                                : Optional.of(new SqlConstant(number.toPlainString(), "DOUBLE")));
            case INTEGER -> decimal(text).filter(ParameterType::isWhole).flatMap(ParameterType::integerConstant);
            case TEXT ->
                Optional.of(new SqlConstant(written, null))
                        .filter(any ->
                                written.indexOf('\0') < 0 && UTF_8.newEncoder().canEncode(written));
            case ADDRESS -> Address.parse(text).map(address -> new SqlConstant(address.toString(), "INET"));
            case PREFIX -> Prefix.parse(text).map(prefix -> new SqlConstant(prefix.toString(), null));
            // Unix seconds need at least 9 digits, because a shorter number is probably a year or a date such as
            // 20270101.
            case TIME ->
                (text.matches("\\d{9,11}") ? OptionalLong.of(Long.parseLong(text)) : IsoTimes.isoSeconds(text))
                        .stream()
                                .mapToObj(seconds -> new SqlConstant(
                                        LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC)
                                                .format(DateTimeFormatter.ISO_LOCAL_DATE_TIME),
                                        "TIMESTAMP"))
                                .findFirst();
        };
    }

    private static Optional<BigDecimal> decimal(String text) {
        return DECIMAL.matcher(text).matches() ? Optional.of(new BigDecimal(text)) : Optional.empty();
    }

    private static boolean isWhole(BigDecimal number) {
        return number.stripTrailingZeros().scale() <= 0;
    }

    /**
     * Returns an integer constant with a cast, because a bare number in ORDER BY or GROUP BY would refer to a column.
     */
    private static Optional<SqlConstant> integerConstant(BigDecimal number) {
        BigInteger value = number.toBigIntegerExact();
        return Optional.of(new SqlConstant(
                        value.toString(),
                        value.bitLength() < 32 ? "INTEGER" : value.bitLength() < 64 ? "BIGINT" : "HUGEINT"))
                .filter(any -> value.bitLength() < 128);
    }
}
