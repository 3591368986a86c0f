package io.hdmcp.connector.files.column;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.model.address.Address;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Parses the most common notations directly from bytes, about ten times as fast as {@link NumberParser},
 * {@link TimeParser} and {@link AddressParser}. Those classes define the correct result, and handle every value for
 * which this class returns {@link #NOT_PARSED}.
 */
final class FastValueParser {
    static final long NOT_PARSED = Long.MIN_VALUE;

    /** The number of digits that always fit in a long. */
    private static final int LONG_DIGITS = 18;

    /** The number of digits that a double always holds exactly. */
    private static final int DOUBLE_DIGITS = 15;

    private static final long[] POWERS_OF_TEN =
            LongStream.iterate(1, ten -> ten * 10).limit(LONG_DIGITS + 1).toArray();

    private static final byte[] MIDNIGHT = "yyyy-mm-ddT00:00:00".getBytes(UTF_8);

    interface ValueReader {
        long read(byte[] text, int from, int to);
    }

    private FastValueParser() {}

    /** Returns the number, or a negative value unless the text is 1 to 18 digits. */
    private static long digits(byte[] text, int from, int to) {
        long value = 0;
        int fault = to - from < 1 || to - from > LONG_DIGITS ? -1 : 0;
        for (int at = from; at < to; at++) {
            int digit = text[at] - '0';
            // Sets the sign bit for a non-digit. A branch here would cost more than the rest of the loop.
            fault |= digit | (9 - digit);
            value = value * 10 + digit;
        }
        return fault < 0 ? -1 : value;
    }

    private static int endOfDigits(byte[] text, int from, int to) {
        int at = from;
        while (at < to && text[at] >= '0' && text[at] <= '9') {
            at++;
        }
        return at;
    }

    static long integer(byte[] text, int from, int to) {
        long value = text[from] == '0' && to - from > 1 ? -1 : digits(text, from, to);
        return value < 0 ? NOT_PARSED : value;
    }

    /** Returns the double's bits. Both operands of the division are exact, so the result is correctly rounded. */
    static long decimal(byte[] text, int from, int to) {
        int point = endOfDigits(text, from, to);
        long whole = to - from > DOUBLE_DIGITS ? NOT_PARSED : integer(text, from, point);
        long fraction = point == to ? 0 : text[point] == '.' ? digits(text, point + 1, to) : -1;
        if (whole < 0 || fraction < 0) {
            return NOT_PARSED;
        }
        long scale = POWERS_OF_TEN[Math.max(0, to - point - 1)];
        return Double.doubleToRawLongBits((double) (whole * scale + fraction) / scale);
    }

    /** Returns the address's {@link Address#low} bits. */
    static long ipv4(byte[] text, int from, int to) {
        long number = Address.parseIpv4(text, from, to);
        return number < 0 ? NOT_PARSED : Address.IPV4_MAPPED | number;
    }

    /**
     * Parses a Unix time from 2001 to 2033, in seconds (with or without a fraction), milliseconds, microseconds or
     * nanoseconds.
     */
    static long unixMicros(byte[] text, int from, int to) {
        int end = endOfDigits(text, from, to);
        long seconds = end - from < 10 || text[from] != '1' ? -1 : digits(text, from, from + 10);
        boolean isWhole = end == to && end - from <= 19 && (end - from) % 3 == 1;
        boolean hasFraction = end == from + 10
                && end + 1 < to
                && to - end <= 10
                && text[end] == '.'
                && endOfDigits(text, end + 1, to) == to;
        return seconds < 0 || !(isWhole || hasFraction)
                ? NOT_PARSED
                : seconds * 1_000_000 + micros(text, isWhole ? from + 10 : end + 1, to);
    }

    /**
     * Parses a date alone, or a time such as 2026-01-31T12:00:00 with an optional fraction and an optional zone (Z,
     * +01, +01:00 or +0100).
     */
    static long isoMicros(byte[] text, int from, int to, TimeParser times) {
        if (to - from == 10 && text[from + 4] == '-' && text[from + 7] == '-') {
            byte[] midnight = MIDNIGHT.clone();
            System.arraycopy(text, from, midnight, 0, 10);
            return isoMicros(midnight, 0, midnight.length, times);
        }
        if (to - from < 19
                || text[from + 4] != '-'
                || text[from + 7] != '-'
                || text[from + 13] != ':'
                || text[from + 16] != ':'
                || (text[from + 10] != 'T' && text[from + 10] != ' ' && text[from + 10] != '+')) {
            return NOT_PARSED;
        }
        boolean hasFraction = to - from > 20 && text[from + 19] == '.';
        int end = hasFraction ? endOfDigits(text, from + 20, to) : from + 19;
        long year = digits(text, from, from + 4);
        try {
            LocalDateTime time = LocalDateTime.of(
                    (int) year,
                    twoDigits(text, from + 5),
                    twoDigits(text, from + 8),
                    twoDigits(text, from + 11),
                    twoDigits(text, from + 14),
                    twoDigits(text, from + 17));
            ZoneId zone = end == to ? times.zone : offset(text, end, to);
            return zone == null || year < 0 || end == from + 20
                    ? NOT_PARSED
                    : times.seconds(time, zone) * 1_000_000 + (hasFraction ? micros(text, from + 20, end) : 0);
        } catch (DateTimeException impossible) {
            return NOT_PARSED;
        }
    }

    private static @Nullable ZoneOffset offset(byte[] text, int from, int to) {
        if (to - from == 1 && text[from] == 'Z') {
            return ZoneOffset.UTC;
        }
        int sign = text[from] == '+' ? 1 : text[from] == '-' ? -1 : 0;
        int minutes = to - from == 3
                ? 0
                : to - from == 5 || (to - from == 6 && text[from + 3] == ':') ? twoDigits(text, to - 2) : -1;
        return sign == 0 || minutes < 0 || twoDigits(text, from + 1) < 0
                ? null
                : ZoneOffset.ofHoursMinutes(sign * twoDigits(text, from + 1), sign * minutes);
    }

    private static int twoDigits(byte[] text, int from) {
        int tens = text[from] - '0';
        int ones = text[from + 1] - '0';
        return (tens | (9 - tens) | ones | (9 - ones)) < 0 ? -1 : tens * 10 + ones;
    }

    /** Converts the digits of a fraction of a second, of which there may be none, to microseconds. */
    private static long micros(byte[] text, int from, int to) {
        int count = Math.min(6, to - from);
        return count == 0 ? 0 : digits(text, from, from + count) * POWERS_OF_TEN[6 - count];
    }
}
