package io.hdmcp.clickhouse;

import io.hdmcp.schema.Field;
import io.hdmcp.schema.FieldType;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How one of ClickHouse's types is fetched. The server casts each to a plain one, so few have to be read.
 *
 * @param wire the type that it is cast to, which a record holds as {@code field}
 * @param unit of a time
 * @param scale of a decimal
 * @param compared SQL for what a filter compares of the column {@code %s}
 * @param constant how that is told a value
 */
record ColumnType(
        String wire, FieldType field, @Nullable TimeUnit unit, int scale, String compared, Constant constant) {
    /** Wrappers that change how values are kept, and not what they are. */
    private static final Pattern WRAPPED = Pattern.compile(
            "(?s)(?:Nullable\\(|LowCardinality\\(|SimpleAggregateFunction\\(\\w+(?:\\([^)]*\\))?, )(.*)\\)");

    private static final Pattern INTEGER = Pattern.compile("(U?)Int(8|16|32|64|128|256)");
    private static final Pattern DECIMAL = Pattern.compile("Decimal\\((\\d+), (\\d+)\\)");
    private static final Pattern FINE_TIME = Pattern.compile("DateTime64\\((\\d).*");
    private static final String ITSELF = "%s";

    enum Constant {
        NUMBER,
        /** Beyond 64 bits, a bare number would be read as a float. */
        WIDE_NUMBER,
        FINE_TIME,
        IPV4,
        IPV6,
        IPV6_BYTES,
        TEXT
    }

    static String unwrapped(String type) {
        Matcher wrapped = WRAPPED.matcher(type);
        return wrapped.matches() ? unwrapped(wrapped.group(1)) : type;
    }

    static boolean isNullable(String type) {
        Matcher wrapped = WRAPPED.matcher(type);
        return type.matches("(?s)(Nullable|Variant|Dynamic).*") || (wrapped.matches() && isNullable(wrapped.group(1)));
    }

    /** Nothing for the state of an aggregate, which has no text. */
    static Optional<ColumnType> of(String declared) {
        String type = unwrapped(declared);
        Matcher integer = INTEGER.matcher(type);
        Matcher decimal = DECIMAL.matcher(type);
        Matcher time = FINE_TIME.matcher(type);
        if (integer.matches()) {
            return Optional.of(plain(
                    type,
                    FieldType.named(type.toLowerCase(Locale.ROOT)).orElseThrow(),
                    ITSELF,
                    Integer.parseInt(integer.group(2)) > Long.SIZE ? Constant.WIDE_NUMBER : Constant.NUMBER));
        }
        if (decimal.matches() && Integer.parseInt(decimal.group(1)) <= Field.DECIMAL_DIGITS) {
            return Optional.of(new ColumnType(
                    "Decimal(" + Field.DECIMAL_DIGITS + ", " + decimal.group(2) + ")",
                    FieldType.DECIMAL,
                    null,
                    Integer.parseInt(decimal.group(2)),
                    ITSELF,
                    Constant.NUMBER));
        }
        if (time.matches()) {
            int thousands = Math.max(1, (Integer.parseInt(time.group(1)) + 2) / 3);
            return Optional.of(new ColumnType(
                    "DateTime64(" + 3 * thousands + ")",
                    FieldType.INT64,
                    List.of(TimeUnit.MILLISECONDS, TimeUnit.MICROSECONDS, TimeUnit.NANOSECONDS)
                            .get(thousands - 1),
                    0,
                    ITSELF,
                    Constant.FINE_TIME));
        }
        return Optional.ofNullable(
                switch (type.replaceFirst("(?s)\\(.*", "")) {
                    case "Bool" -> plain("UInt8", FieldType.BOOLEAN, ITSELF, Constant.NUMBER);
                    case "Float32", "BFloat16" -> plain("Float32", FieldType.FLOAT, ITSELF, Constant.NUMBER);
                    case "Float64" -> plain("Float64", FieldType.DOUBLE, ITSELF, Constant.NUMBER);
                    case "Date" ->
                        new ColumnType("UInt16", FieldType.UINT16, TimeUnit.DAYS, 0, "toUInt16(%s)", Constant.NUMBER);
                    case "Date32" ->
                        new ColumnType("Int32", FieldType.INT32, TimeUnit.DAYS, 0, "toInt32(%s)", Constant.NUMBER);
                    case "DateTime" ->
                        new ColumnType("UInt32", FieldType.UINT32, TimeUnit.SECONDS, 0, ITSELF, Constant.NUMBER);
                    case "IPv4" -> plain("UInt32", FieldType.IPV4, ITSELF, Constant.IPV4);
                    case "IPv6" -> plain("IPv6", FieldType.IPV6, ITSELF, Constant.IPV6);
                    case "String" -> plain("String", FieldType.TEXT, ITSELF, Constant.TEXT);
                    case "Variant", "Dynamic" ->
                        plain("String", FieldType.TEXT, "if(isNull(%s), NULL, toString(%s))", Constant.TEXT);
                    case "AggregateFunction", "Nothing" -> null;
                    // An enum as itself would refuse a name that it lacks.
                    default -> plain("String", FieldType.TEXT, "toString(%s)", Constant.TEXT);
                });
    }

    /** For address_columns. Nothing for a type that holds no address. */
    static Optional<ColumnType> asAddress(String declared) {
        return Optional.ofNullable(
                switch (unwrapped(declared)) {
                    case "UInt32" -> plain("UInt32", FieldType.IPV4, ITSELF, Constant.NUMBER);
                    case "Int32" -> plain("UInt32", FieldType.IPV4, "toUInt32(%s)", Constant.NUMBER);
                    case "UInt128" -> plain("UInt128", FieldType.IPV6, ITSELF, Constant.WIDE_NUMBER);
                    case "FixedString(16)" -> plain("FixedString(16)", FieldType.IPV6, ITSELF, Constant.IPV6_BYTES);
                    case "IPv4", "IPv6" -> of(declared).orElseThrow();
                    default -> null;
                });
    }

    private static ColumnType plain(String wire, FieldType field, String compared, Constant constant) {
        return new ColumnType(wire, field, null, 0, compared, constant);
    }

    boolean isBigEndian() {
        return constant == Constant.IPV6 || constant == Constant.IPV6_BYTES;
    }
}
