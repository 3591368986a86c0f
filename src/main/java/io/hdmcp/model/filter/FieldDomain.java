package io.hdmcp.model.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.LittleEndian;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.address.Address;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a field's values as integers, so that a filter can treat every type as ranges. An integer is itself, an
 * address is its 128 bits, a boolean is 0 or 1, a timestamp is its ticks since 1970, and a string is its bytes read
 * little-endian. The encoding preserves SQL's order for every type except strings.
 */
public final class FieldDomain {
    /** TEXT values have no maximum, so all values that are longer than this are treated as a single value. */
    public static final int MAX_TEXT_BYTES = 512;

    private FieldDomain() {}

    /**
     * Returns whether the field's values can be encoded as integers. Decimals and lists cannot. Nor can floats, because
     * their bytes have no usable order, and 0.0 equals -0.0.
     */
    public static boolean isFilterable(Field field) {
        return field.sqlType() != SqlType.FLOAT
                && field.sqlType() != SqlType.DOUBLE
                && field.sqlType() != SqlType.DECIMAL
                && field.sqlType() != SqlType.LIST;
    }

    /** Returns every possible value of the field, including NULL if the field is nullable. */
    public static ValueSet of(Field field) {
        return new ValueSet(notNull(field).ranges(), field.isNullable());
    }

    public static ValueSet notNull(Field field) {
        if (field.type() == FieldType.BOOLEAN) {
            return ValueSet.between(BigInteger.ZERO, BigInteger.ONE);
        }
        if (field.type() == FieldType.IPV4) {
            return ValueSet.between(
                    Address.ofIpv4(0).number(), Address.ofIpv4(-1).number());
        }
        if (field.type() == FieldType.TEXT) {
            return ValueSet.between(
                    BigInteger.ZERO, BigInteger.ONE.shiftLeft(MAX_TEXT_BYTES * Byte.SIZE + Byte.SIZE + 1));
        }
        return field.isTimestamp()
                ? integers(Long.SIZE, true)
                : integers(field.bytes() * Byte.SIZE, field.type().isSigned());
    }

    public static ValueSet integers(int bits, boolean signed) {
        BigInteger count = BigInteger.ONE.shiftLeft(bits);
        BigInteger first = signed ? count.shiftRight(1).negate() : BigInteger.ZERO;
        return ValueSet.between(first, first.add(count).subtract(BigInteger.ONE));
    }

    /** The values of a time field in {@code [startSeconds, endSeconds)}. */
    public static ValueSet timesBetween(Field time, @Nullable Long startSeconds, long endSeconds) {
        BigInteger ticks = BigInteger.valueOf(time.ticksPerSecond());
        BigInteger first =
                startSeconds == null ? notNull(time).first() : ticks.multiply(BigInteger.valueOf(startSeconds));
        return ValueSet.between(
                        first, ticks.multiply(BigInteger.valueOf(endSeconds)).subtract(BigInteger.ONE))
                .intersect(notNull(time));
    }

    public static Instant toInstant(Field time, BigInteger ticks) {
        BigDecimal seconds = new BigDecimal(ticks).divide(BigDecimal.valueOf(time.ticksPerSecond()));
        // SQL can compare an integer field with any number, so the value is clamped to the range of Instant.
        BigDecimal shown = seconds.min(BigDecimal.valueOf(Instant.MAX.getEpochSecond()))
                .max(BigDecimal.valueOf(Instant.MIN.getEpochSecond()));
        return Instant.ofEpochSecond(
                shown.longValue(),
                shown.remainder(BigDecimal.ONE).movePointRight(9).longValue());
    }

    /**
     * Returns the set of just this string. The set is empty if the string ends in NUL, because trailing NULs are
     * padding and no stored string ends in one.
     */
    public static ValueSet equalTo(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        BigInteger number = LittleEndian.read(ByteBuffer.wrap(bytes), 0, bytes.length, false);
        return text.endsWith("\0") ? ValueSet.NONE : ValueSet.between(number, number);
    }

    public static String toText(BigInteger number) {
        return new String(LittleEndian.bytes(number, (number.bitLength() + 7) / 8), UTF_8);
    }

    /**
     * Returns the strings in {@code values}, or empty if the set means "all strings except some". The width of the
     * ranges tells the two apart: listed strings such as 'a' and 'b' can merge into a range, but only a short one.
     */
    public static Optional<List<String>> listedTexts(ValueSet values) {
        return values.ranges().stream()
                        .anyMatch(range -> range.last().subtract(range.first()).bitLength() > Byte.SIZE)
                ? Optional.empty()
                : Optional.of(values.ranges().stream()
                        .flatMap(ValueSet.Range::values)
                        .map(FieldDomain::toText)
                        .toList());
    }
}
