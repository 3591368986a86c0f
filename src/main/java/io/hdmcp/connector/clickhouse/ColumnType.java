package io.hdmcp.connector.clickhouse;

import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Describes how a ClickHouse type is fetched. The server casts each column to a simple type, so that the decoder needs
 * to support only a few.
 *
 * @param wireType the ClickHouse type that the column is cast to, which a record stores as {@code fieldType}
 * @param unit the unit of a date or time, and otherwise null
 * @param scale the scale of a decimal
 * @param comparisonSql the SQL expression that a filter compares, with {@code %s} in place of the column
 * @param literalSyntax how to write a literal that is compared with that expression
 */
record ColumnType(
        String wireType,
        FieldType fieldType,
        @Nullable TimeUnit unit,
        int scale,
        String comparisonSql,
        LiteralSyntax literalSyntax) {
    /** Matches the wrapper types, which change how values are stored but not the type of the values. */
    private static final Pattern WRAPPER_TYPE = Pattern.compile(
            "(?s)(?:Nullable\\(|LowCardinality\\(|SimpleAggregateFunction\\(\\w+(?:\\([^)]*\\))?, )(.*)\\)");

    private static final Pattern INTEGER = Pattern.compile("(U?)Int(8|16|32|64|128|256)");
    private static final Pattern DECIMAL = Pattern.compile("Decimal\\((\\d+), (\\d+)\\)");
    private static final Pattern DATETIME64 = Pattern.compile("DateTime64\\((\\d).*");
    private static final String BARE_COLUMN = "%s";

    enum LiteralSyntax {
        NUMBER,
        /** Beyond 64 bits, a bare number would be read as a float. */
        WIDE_NUMBER,
        DATETIME64,
        IPV4,
        IPV6,
        IPV6_BYTES,
        TEXT
    }

    static String unwrapped(String type) {
        Matcher wrapped = WRAPPER_TYPE.matcher(type);
        return wrapped.matches() ? unwrapped(wrapped.group(1)) : type;
    }

    static boolean isNullable(String type) {
        Matcher wrapped = WRAPPER_TYPE.matcher(type);
        return type.matches("(?s)(Nullable|Variant|Dynamic).*") || (wrapped.matches() && isNullable(wrapped.group(1)));
    }

    /** Returns how to fetch a type, or empty for a type that has no text form, such as an aggregate's state. */
    static Optional<ColumnType> of(String declared) {
        String type = unwrapped(declared);
        Matcher integer = INTEGER.matcher(type);
        Matcher decimal = DECIMAL.matcher(type);
        Matcher time = DATETIME64.matcher(type);
        if (integer.matches()) {
            return Optional.of(simple(
                    type,
                    FieldType.named(type.toLowerCase(Locale.ROOT)).orElseThrow(),
                    BARE_COLUMN,
                    Integer.parseInt(integer.group(2)) > Long.SIZE ? LiteralSyntax.WIDE_NUMBER : LiteralSyntax.NUMBER));
        }
        if (decimal.matches() && Integer.parseInt(decimal.group(1)) <= Field.DECIMAL_DIGITS) {
            return Optional.of(new ColumnType(
                    "Decimal(" + Field.DECIMAL_DIGITS + ", " + decimal.group(2) + ")",
                    FieldType.DECIMAL,
                    null,
                    Integer.parseInt(decimal.group(2)),
                    BARE_COLUMN,
                    LiteralSyntax.NUMBER));
        }
        if (time.matches()) {
            int thousands = Math.max(1, (Integer.parseInt(time.group(1)) + 2) / 3);
            return Optional.of(new ColumnType(
                    "DateTime64(" + 3 * thousands + ")",
                    FieldType.INT64,
                    List.of(TimeUnit.MILLISECONDS, TimeUnit.MICROSECONDS, TimeUnit.NANOSECONDS)
                            .get(thousands - 1),
                    0,
                    BARE_COLUMN,
                    LiteralSyntax.DATETIME64));
        }
        return Optional.ofNullable(
                switch (type.replaceFirst("(?s)\\(.*", "")) {
                    case "Bool" -> simple("UInt8", FieldType.BOOLEAN, BARE_COLUMN, LiteralSyntax.NUMBER);
                    case "Float32", "BFloat16" -> simple("Float32", FieldType.FLOAT, BARE_COLUMN, LiteralSyntax.NUMBER);
                    case "Float64" -> simple("Float64", FieldType.DOUBLE, BARE_COLUMN, LiteralSyntax.NUMBER);
                    case "Date" ->
                        new ColumnType(
                                "UInt16", FieldType.UINT16, TimeUnit.DAYS, 0, "toUInt16(%s)", LiteralSyntax.NUMBER);
                    case "Date32" ->
                        new ColumnType("Int32", FieldType.INT32, TimeUnit.DAYS, 0, "toInt32(%s)", LiteralSyntax.NUMBER);
                    case "DateTime" ->
                        new ColumnType(
                                "UInt32", FieldType.UINT32, TimeUnit.SECONDS, 0, BARE_COLUMN, LiteralSyntax.NUMBER);
                    case "IPv4" -> simple("UInt32", FieldType.IPV4, BARE_COLUMN, LiteralSyntax.IPV4);
                    case "IPv6" -> simple("IPv6", FieldType.IPV6, BARE_COLUMN, LiteralSyntax.IPV6);
                    case "String" -> simple("String", FieldType.TEXT, BARE_COLUMN, LiteralSyntax.TEXT);
                    case "Variant", "Dynamic" ->
                        simple("String", FieldType.TEXT, "if(isNull(%s), NULL, toString(%s))", LiteralSyntax.TEXT);
                    case "AggregateFunction", "Nothing" -> null;
                    // Enums are compared as text too, because comparing an enum with a name that it lacks is an error.
                    default -> simple("String", FieldType.TEXT, "toString(%s)", LiteralSyntax.TEXT);
                });
    }

    /**
     * Returns how to fetch a column that address_columns lists, or empty if its type cannot hold an address.
     * {@code bytesSql} converts a FixedString(16) value into the bytes of an IPv6 address.
     */
    static Optional<ColumnType> asAddress(String declared, String bytesSql) {
        return Optional.ofNullable(
                switch (unwrapped(declared)) {
                    case "UInt32" -> simple("UInt32", FieldType.IPV4, BARE_COLUMN, LiteralSyntax.NUMBER);
                    case "Int32" -> simple("UInt32", FieldType.IPV4, "toUInt32(%s)", LiteralSyntax.NUMBER);
                    case "UInt128" -> simple("UInt128", FieldType.IPV6, BARE_COLUMN, LiteralSyntax.WIDE_NUMBER);
                    case "FixedString(16)" ->
                        simple("FixedString(16)", FieldType.IPV6, bytesSql, LiteralSyntax.IPV6_BYTES);
                    case "IPv4", "IPv6" -> of(declared).orElseThrow();
                    default -> null;
                });
    }

    private static ColumnType simple(
            String wireType, FieldType fieldType, String comparisonSql, LiteralSyntax literalSyntax) {
        return new ColumnType(wireType, fieldType, null, 0, comparisonSql, literalSyntax);
    }

    boolean isBigEndian() {
        return literalSyntax == LiteralSyntax.IPV6 || literalSyntax == LiteralSyntax.IPV6_BYTES;
    }
}
