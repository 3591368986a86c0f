package io.hdmcp.local.files;

import static io.hdmcp.engine.capi.Type.ADDRESS;
import static java.util.Objects.requireNonNullElse;

import io.hdmcp.schema.Address;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Field;
import io.hdmcp.schema.FieldType;
import io.hdmcp.schema.Layout;
import io.hdmcp.schema.Names;
import java.util.List;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What some rows hold in one column.
 *
 * @param type the widest that its kind could need
 * @param values how many are not NULL
 * @param least the smallest integer, if that is below 0
 * @param most the largest integer, the longest text's bytes, or 1 if an address is IPv6
 * @param numeric how many texts look like a number or a date
 * @param hasStrays whether a text is neither plain digits, which may be a code, nor a marker for NULL
 * @param repeated its first time that clocks showed twice
 */
record Column(
        String name,
        FieldType type,
        long values,
        long least,
        long most,
        long textBytes,
        long numeric,
        boolean hasStrays,
        Kinds.@Nullable Finding repeated) {
    private static final int SHORT_TEXT_BYTES = 32;
    private static final int LONGEST_FIXED_BYTES = 256;

    /** A name or a number, so that order means nothing. */
    private static final Pattern LABEL =
            Pattern.compile("(?i).*(port|id|proto|protocol|code|name|user|version|flags)|pr|[sd]p");

    private static final Pattern NUMERIC = Pattern.compile(
            "(?!\\d+(\\.\\d+){3}$)[-+(−]?[$€£]?(\\d+|\\d{1,3}([,.'\\pZ]\\d{3}){1,12})([.,]\\d+)?([eE][-+]?\\d+)?[-)]?"
                    + "|((19|20)\\d\\d[-/.]\\d\\d[-/.]\\d\\d|\\d\\d?[-/.]\\d\\d?[-/.](19|20)\\d\\d)([T +].*)?");

    static Column of(Cell cell, Values column, LongFunction<String> places) {
        long values = 0;
        long least = 0;
        long most = 0;
        long textBytes = 0;
        for (int row = 0; row < column.isPresent.length; row++) {
            if (column.isPresent[row]) {
                long size = switch (column.kind) {
                    case TEXT -> column.texts().length(row);
                    case ADDRESS -> new Address(column.high[row], column.low[row]).isIpv4() ? 0 : 1;
                    default -> column.low[row];
                };
                values++;
                least = Math.min(least, size);
                most = Math.max(most, size);
                textBytes += column.kind == Kind.TEXT ? size : 0;
            }
        }
        boolean couldMislead = values > 0
                && column.kind == Kind.TEXT
                && !cell.isString()
                && !LABEL.matcher(cell.name()).matches();
        // However it is written, as 1.2 M or 0900, a quantity is a number.
        boolean isQuantity = Cell.namesQuantity(cell.name());
        return new Column(
                cell.name(),
                requireNonNullElse(column.kind.type, FieldType.STRING),
                values,
                least,
                most,
                textBytes,
                couldMislead
                        ? IntStream.range(0, column.isPresent.length)
                                .filter(row -> isNumeric(column.texts(), row)
                                        || (isQuantity && startsWithDigit(column.texts(), row)))
                                .count()
                        : 0,
                couldMislead
                        && IntStream.range(0, column.isPresent.length)
                                .anyMatch(row -> isQuantity || isStray(column.texts(), row)),
                column.repeatedRow < 0
                        ? null
                        : new Kinds.Finding(
                                column.kind,
                                places.apply(column.repeatedRow),
                                column.texts().text(column.repeatedRow)));
    }

    private static boolean isNumeric(Texts texts, int row) {
        return texts.length(row) > 0
                && texts.bytes[texts.starts[row]] < 'A'
                && NUMERIC.matcher(texts.text(row)).matches();
    }

    private static boolean startsWithDigit(Texts texts, int row) {
        return texts.length(row) > 0 && Character.isDigit(texts.text(row).codePointAt(0));
    }

    private static boolean isStray(Texts texts, int row) {
        return !texts.text(row).chars().allMatch(Character::isDigit) && !texts.isMarker(row);
    }

    Column plus(Column other) {
        return new Column(
                name,
                type == FieldType.STRING && values == 0 ? other.type : type,
                values + other.values,
                Math.min(least, other.least),
                Math.max(most, other.most),
                textBytes + other.textBytes,
                numeric + other.numeric,
                hasStrays || other.hasStrays,
                repeated != null ? repeated : other.repeated);
    }

    /** As text, max() and ORDER BY would put 9 after 1000. */
    boolean isSpoiltByStrays() {
        return 2 * numeric > values && hasStrays;
    }

    /** Lays the columns out in the narrowest types that hold so many {@code rows}. */
    static Dataset layOut(
            String name, String purpose, List<Column> columns, long rows, @Nullable String time, long batchSeconds) {
        Layout layout = new Layout(
                (int) columns.stream().filter(column -> column.values < rows).count());
        Field timeField = null;
        for (Column column : columns) {
            FieldType type = column.narrowest(rows);
            Field field = layout.add(
                    column.name,
                    type,
                    type == FieldType.STRING ? (int) Math.max(1, column.most) : type.bytes(),
                    column.values < rows,
                    null,
                    "");
            timeField = time != null && Names.key(time).equals(Names.key(column.name)) ? field : timeField;
        }
        return layout.dataset(name, purpose, timeField, timeField == null ? 0 : batchSeconds);
    }

    private FieldType narrowest(long rows) {
        return switch (type) {
            case IPV6 -> most == 0 ? FieldType.IPV4 : type;
            case INT64 ->
                Stream.of(FieldType.UINT8, FieldType.UINT16, FieldType.UINT32)
                        .filter(narrow -> least >= 0 && most >> (narrow.bytes() * Byte.SIZE) == 0)
                        .findFirst()
                        .orElse(type);
            // A few long values must not widen every record.
            case STRING ->
                most > Math.min(LONGEST_FIXED_BYTES, SHORT_TEXT_BYTES + 2 * textBytes / Math.max(1, rows))
                        ? FieldType.TEXT
                        : type;
            default -> type;
        };
    }
}
