package io.hdmcp.connector.files.column;

import static java.util.Objects.requireNonNullElse;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses numbers in the notations that people and programs use. The parsing methods return null for any other text. */
final class NumberParser {
    /**
     * Excludes leading zeros, because 007 is a code. Accepts hex, which Argus writes for ICMP ports, and a trailing .0,
     * which pandas writes for integers.
     */
    private static final Pattern INTEGER = Pattern.compile("([-+]?(?:0|[1-9]\\d{0,38}))(?:\\.0)?|0x(\\p{XDigit}{1,8})");

    private static final Pattern DECIMAL =
            Pattern.compile("[-+]?(?:(0|[1-9]\\d{0,38})(?:\\.\\d*)?|\\.\\d+)([eE][-+]?\\d{1,3})?");
    private static final Pattern INFINITY = Pattern.compile("(?i)[-+]?inf(inity)?");
    private static final Pattern AMBIGUOUS = Pattern.compile("-?(0|[1-9]\\d{0,2}([.,]\\d{3})?)");
    private static final Pattern WITH_POINT = grouped(',', '.');
    private static final Pattern WITH_COMMA = grouped('.', ',');
    private static final Pattern SEPARATORS = Pattern.compile("[^-+\\d]");
    private static final int EXACT_DIGITS = 15;

    private NumberParser() {}

    private static Pattern grouped(char thousands, char mark) {
        return Pattern.compile("([-+]?(?:[1-9]\\d{0,2}(?:[%c'\\pZ]\\d{3}){1,12}|\\d*))(?:[%c](\\d+))?([eE][-+]?\\d+)?"
                .formatted(thousands, mark));
    }

    /** Returns the integer, or null if the text is not one or does not fit in a signed integer of {@code bits} bits. */
    static @Nullable BigInteger integer(String text, int bits) {
        Matcher integer = INTEGER.matcher(text);
        if (!integer.matches()) {
            return null;
        }
        BigInteger value =
                integer.group(1) != null ? new BigInteger(integer.group(1)) : new BigInteger(integer.group(2), 16);
        return value.bitLength() < bits ? value : null;
    }

    /** Returns the number, or null if the text is not one or is an integer that a double would round. */
    static @Nullable Double decimal(String text) {
        Matcher decimal = DECIMAL.matcher(text);
        if (!decimal.matches()) {
            return !INFINITY.matcher(text).matches()
                    ? null
                    : text.startsWith("-")
                            ? Double.valueOf(Double.NEGATIVE_INFINITY)
                            : Double.valueOf(Double.POSITIVE_INFINITY);
        }
        double value = Double.parseDouble(text);
        String whole = requireNonNullElse(decimal.group(1), "");
        boolean isRounded = whole.length() > EXACT_DIGITS
                && decimal.group(2) == null
                && !new BigDecimal(Math.abs(value)).toBigInteger().equals(new BigInteger(whole));
        return isRounded || Double.isInfinite(value) ? null : value;
    }

    static boolean isAmbiguous(String text) {
        return AMBIGUOUS.matcher(text).matches();
    }

    /**
     * Returns the number without thousands separators and with a decimal point, or an empty string if the text is not a
     * number with the decimal mark {@code mark}.
     */
    static String withoutSeparators(String text, char mark) {
        Matcher number = (mark == '.' ? WITH_POINT : WITH_COMMA).matcher(text);
        return !number.matches()
                ? ""
                : SEPARATORS.matcher(number.group(1)).replaceAll("")
                        + (number.group(2) == null ? "" : "." + number.group(2))
                        + requireNonNullElse(number.group(3), "");
    }
}
