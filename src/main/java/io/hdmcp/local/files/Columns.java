package io.hdmcp.local.files;

import static java.util.stream.Collectors.joining;

import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Address;
import io.hdmcp.schema.FieldType;
import io.hdmcp.schema.Names;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Works out each column's name and kind, from all its values and never a sample, and which column is the time. */
final class Columns {
    /** For a record's start, with the underscores taken out. */
    private static final Set<String> TIME_NAMES = Set.of(
            "ts",
            "time",
            "timestamp",
            "datetime",
            "date",
            "start",
            "starttime",
            "stime",
            "eventtime",
            "firstseen",
            "timereceived",
            "timeflowstart");
    /** March 1973. Below it, a number in a time column is more likely a duration or a date such as 20260101. */
    private static final long LEAST_UNIX_SECONDS = 100_000_000;

    /** How exports write "no value". They count as that only among values that are not text: NA is also Namibia. */
    private static final String MISSING_MARKERS = "('null', 'n/a', '#n/a', 'na', 'nan', 'none', '\\n')";

    private final Scratch scratch;
    private final DataFile file;
    private final List<Column> all = new ArrayList<>();

    /** @param raw its name in the table {@code raw} */
    record Column(String name, String raw, Kind kind) {
        String converted() {
            return kind.converted(raw);
        }
    }

    Columns(Scratch scratch, DataFile file, RawTable table) throws SQLException {
        this.scratch = scratch;
        this.file = file;
        Set<String> taken = new HashSet<>();
        for (int i = 0; i < table.names().size(); i++) {
            String written = table.names().get(i);
            String name = written.isBlank() ? "column" + (i + 1) : DataFile.identifier(written);
            if (!taken.add(Names.key(name))) {
                throw file.problem("two columns would both be named " + Failure.quote(name) + ". Rename one.");
            }
            String raw = RawTable.column(i);
            Kind declared = table.declared().get(i);
            all.add(new Column(name, raw, declared == null ? guess(name, raw) : confirm(name, raw, declared)));
        }
    }

    List<Column> all() {
        return List.copyOf(all);
    }

    private Kind guess(String name, String raw) throws SQLException {
        String isMarker = "lower(trim(" + raw + ")) IN " + MISSING_MARKERS;
        boolean hasMarkers = scratch.firstValue("SELECT " + raw + " FROM raw WHERE " + isMarker)
                .isPresent();
        String value = hasMarkers ? "CASE WHEN NOT " + isMarker + " THEN " + raw + " END" : raw;
        boolean hasValues = scratch.firstValue("SELECT %1$s FROM raw WHERE %1$s IS NOT NULL".formatted(value))
                .isPresent();
        Kind kind = hasValues ? firstFitting(value, Kind.GUESSES).orElse(Kind.TEXT) : Kind.TEXT;
        if (hasMarkers && kind != Kind.TEXT) {
            scratch.execute("UPDATE raw SET " + raw + " = NULL WHERE " + isMarker);
        }
        if (kind == Kind.TEXT) {
            refuseFormattedNumbers(name, value);
        }
        return kind;
    }

    /** As text, max() and ORDER BY would put 9 after 1,000. */
    private void refuseFormattedNumbers(String name, String value) throws SQLException {
        if (misfit(value, Kind.FORMATTED_NUMBER).isPresent()) {
            return;
        }
        Optional<String> formatted =
                misfit(value, Kind.DECIMAL).filter(text -> !text.strip().matches("[-+]?\\d+"));
        if (formatted.isPresent()) {
            throw file.problem(
                    "column " + Failure.quote(name) + " holds " + Failure.quote(formatted.get())
                            + ", which could be read as more than one number. Save numbers like 1234.5, with no thousands separators.");
        }
    }

    private Kind confirm(String name, String raw, Kind declared) throws SQLException {
        // Zeek's count is unsigned, so it may not fit in 63 bits.
        Optional<Kind> kind =
                firstFitting(raw, declared == Kind.INTEGER ? List.of(declared, Kind.WIDE_INTEGER) : List.of(declared));
        if (kind.isEmpty()) {
            throw file.problem("column " + Failure.quote(name) + " holds "
                    + Failure.quote(misfit(raw, declared).orElseThrow())
                    + ", which is not of the type that #types gives it.");
        }
        return kind.get();
    }

    private Optional<Kind> firstFitting(String raw, List<Kind> kinds) throws SQLException {
        for (Kind kind : kinds) {
            if (misfit(raw, kind).isEmpty()) {
                return Optional.of(kind);
            }
        }
        return Optional.empty();
    }

    /** A value that is not of this kind. */
    private Optional<String> misfit(String raw, Kind kind) throws SQLException {
        Optional<String> misfit = scratch.firstValue(
                "SELECT %1$s FROM raw WHERE %1$s IS NOT NULL AND NOT (%2$s)".formatted(raw, kind.fits(raw)));
        if (misfit.isPresent() || kind != Kind.ADDRESS) {
            return misfit;
        }
        try (ResultSet values = scratch.query("SELECT DISTINCT %1$s FROM raw WHERE %1$s IS NOT NULL".formatted(raw))) {
            while (values.next()) {
                if (Address.parse(values.getString(1)).isEmpty()) {
                    return Optional.of(values.getString(1));
                }
            }
        }
        return Optional.empty();
    }

    /** Nothing for a file without times. A time column of numbers becomes one of timestamps. */
    Optional<Column> chooseTime(@Nullable String wanted) throws SQLException {
        List<Column> candidates = timeCandidates(wanted);
        if (candidates.size() > 1) {
            throw file.problem(
                    "any of " + names(candidates) + " could be the time column. Name one with --time-column.");
        }
        if (candidates.isEmpty()) {
            return Optional.empty();
        }
        Column found = candidates.get(0);
        Column time = found.kind().type == FieldType.TIMESTAMP
                ? found
                : new Column(found.name(), found.raw(), unixUnit(found));
        Optional<String> untimed = scratch.firstValue("SELECT concat_ws(' ', %s) FROM raw WHERE %s IS NULL"
                .formatted(RawTable.each(all.size(), i -> "coalesce(" + RawTable.column(i) + ", '-')"), time.raw()));
        if (untimed.isPresent()) {
            throw file.problem("the row " + Failure.quote(untimed.get()) + " has no " + time.name()
                    + ", so no window would hold it. Give it a time, or remove it.");
        }
        all.set(all.indexOf(found), time);
        return Optional.of(time);
    }

    private List<Column> timeCandidates(@Nullable String wanted) {
        if (TimeOptions.NO_COLUMN.equals(wanted)) {
            return List.of();
        }
        if (wanted != null) {
            List<Column> named =
                    matching(column -> Names.key(column.name()).equals(Names.key(DataFile.identifier(wanted))));
            if (named.isEmpty()) {
                throw file.problem("--time-column is " + Failure.quote(wanted) + ", but the columns are " + names(all)
                        + ". For one file alone, write --time-column " + file.name() + "=COLUMN, or =none.");
            }
            return named;
        }
        List<Column> named =
                matching(column -> TIME_NAMES.contains(Names.key(column.name()).replace("_", "")));
        return named.isEmpty() ? matching(column -> column.kind().type == FieldType.TIMESTAMP) : named;
    }

    private Kind unixUnit(Column column) throws SQLException {
        Optional<String> tooSmall = scratch.firstValue("SELECT %1$s FROM raw WHERE try_cast(%1$s AS DOUBLE) < %2$d"
                .formatted(column.raw(), LEAST_UNIX_SECONDS));
        // 20260101120000 has the size of milliseconds, in the year 2611.
        Optional<String> packed = scratch.firstValue(
                "SELECT %1$s FROM raw WHERE regexp_full_match(trim(%1$s), '20[0-9]{2}[01][0-9][0-3][0-9]([0-2][0-9]([0-5][0-9]){1,2})')"
                        .formatted(column.raw()));
        Optional<Kind> unit = firstFitting(column.raw(), Kind.UNIX_TIMES);
        if (unit.isPresent() && tooSmall.isEmpty() && packed.isEmpty()) {
            return unit.get();
        }
        String value =
                tooSmall.or(() -> packed).orElse(misfit(column.raw(), Kind.TIME).orElse(""));
        throw file.problem(
                "the time column " + Failure.quote(column.name()) + " holds values such as " + Failure.quote(value)
                        + ". All must be ISO 8601, such as 2026-01-31T12:00:00Z, or all Unix times in one unit. If another column is the time, name it with --time-column.");
    }

    private List<Column> matching(Predicate<Column> test) {
        return all.stream().filter(test).toList();
    }

    private static String names(List<Column> columns) {
        return columns.stream().map(Column::name).collect(joining(", "));
    }
}
