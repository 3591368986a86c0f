package io.hdmcp.connector.files.known;

import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.connector.flows.FlowColumns;
import io.hdmcp.connector.flows.FlowMapping;
import io.hdmcp.model.Lifetime;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One product's log, recognised by its column names in whichever syntax the file has. The package documentation lists
 * the steps for adding one.
 *
 * <p>Every column name in this class and its subclasses is the SQL name in lower case. Each character other than a
 * letter or a digit becomes an underscore, and nested JSON keys are joined with one. For example, "Flow Duration" is
 * flow_duration, and "id.orig_h" is id_orig_h.
 *
 * <p>One instance serves all files and threads, so a subclass must have no mutable state.
 */
public abstract class KnownFormat {
    /** The fallback format, which matches any file and adds nothing to it. */
    public static final KnownFormat NONE = new KnownFormat("", "", "") {
        @Override
        boolean matches(Set<String> columns) {
            return true;
        }

        @Override
        public boolean isOneKindOfLog() {
            return false;
        }
    };

    /** Matches Unix time 0 as printed in a local time zone, or a date of all zeros. */
    private static final Pattern ZERO_TIME =
            Pattern.compile("(1970-01-01|1969-12-31|0000-00-00).\\d\\d:[03]0:00(\\.0+)?(\\+00)?");

    /** The format's name in a dataset's description, worded to follow "read as", such as "AWS VPC flow logs". */
    public final String name;
    /**
     * Sentences for the dataset's description that tell the author of a query what a row is and how to avoid counting
     * traffic twice. May be empty.
     */
    public final String summary;

    private final Map<String, DeclaredType> types = new HashMap<>();
    private final Map<String, String> descriptions = new HashMap<>();

    /**
     * Creates a format with the given {@link #name} and {@link #summary}.
     *
     * @param columnTable lines of the form "names | type | description", such as "srcip dstip | ADDRESS |". Both bars
     *     are required. The names are separated by spaces, and share the type and the description. The type is the name
     *     of a {@link DeclaredType}, or blank to infer it. The description is shown by describe_hd, and may be blank. A
     *     column that is not listed is still imported, and a listed column need not be in the file.
     */
    KnownFormat(String name, String summary, String columnTable) {
        this.name = name;
        this.summary = summary;
        columnTable.lines().map(line -> line.split("\\|", 3)).forEach(cells -> {
            for (String column : cells[0].strip().split(" +", -1)) {
                descriptions.put(column, cells[2].strip());
                if (!cells[1].isBlank()) {
                    types.put(column, DeclaredType.valueOf(cells[1].strip()));
                }
            }
        });
    }

    /**
     * Returns whether these columns identify the format. It is called with the columns of a file's first records (at
     * most 100), and again with all the columns of a file and of a dataset. Test for a few distinctive columns that are
     * always present, and allow any others.
     */
    abstract boolean matches(Set<String> columns);

    /**
     * Returns the time column, which a query's window applies to. The user's --time-column overrides it. It may be the
     * time at which a record was logged, because a flow view is windowed by the start in {@link #lifetime}.
     *
     * @param sample maps each column to its first value in the file. The value is empty if the first records have none,
     *     and for Parquet
     * @return a column's name, "DATE+CLOCK" to join a date column and a time-of-day column, "none" if the log has no
     *     time column, or null to detect the column as for a file of no known format
     */
    public @Nullable String timeColumn(Map<String, String> sample) {
        return null;
    }

    /**
     * Returns the type to read a column as. The column table's type applies, unless the file itself declares a definite
     * type, as Parquet and Zeek's TSV can. Override this for columns that the table cannot list by name.
     *
     * @param fromFile the type according to the file's syntax
     */
    public DeclaredType typeOf(String column, DeclaredType fromFile) {
        DeclaredType own = types.getOrDefault(column, fromFile);
        return fromFile.isTrusted() || (own == DeclaredType.MIXED && fromFile.isString()) ? fromFile : own;
    }

    /**
     * Returns whether any two files of this format belong in one dataset, however much their columns differ. A format
     * that matches several unrelated kinds of log must return false.
     */
    public boolean isOneKindOfLog() {
        return true;
    }

    /** Returns the column's description, or an empty string if it has none. */
    public String descriptionOf(String column) {
        return descriptions.getOrDefault(column, "");
    }

    /**
     * Returns the columns that say when a record began and ended, usually from {@link FlowColumns#lifetime}. They let a
     * query find the records that were active in its window, and supply a flow view's ts and end_ts. If this returns
     * empty, an end column is looked for by its name, as in any other dataset.
     */
    public Optional<Lifetime> lifetime(FlowColumns columns) {
        return Optional.empty();
    }

    /** Returns the mapping for the dataset's flow view, or empty if the dataset is to have no flow view. */
    public Optional<FlowMapping> flows(FlowColumns columns) {
        return Optional.empty();
    }

    /**
     * Returns whether a line of a text file is not a record, such as a closing summary. Such a line is skipped, and is
     * not reported as unreadable.
     */
    public boolean isTrailer(LineReader line) {
        return false;
    }

    /**
     * Rewrites values that would otherwise be misread, such as a 0 that means "no time". It is called for each record
     * after parsing and before type inference, except in Parquet files. Use {@link RecordBuffer#find} to get a column
     * of the current record, and {@link RecordBuffer#column} to add one. {@link #matches} and {@link #timeColumn} see
     * the first records before this method has run, so their sample lacks any added column.
     */
    public void correct(RecordBuffer record) {}

    /** Returns whether the value "-" means NULL, as it does in most logs. Parquet files ignore this method. */
    public boolean isDashNull() {
        return true;
    }

    /**
     * Returns the first of {@code columns} that the file has, or null if it has none. A helper for {@link #timeColumn}.
     */
    static @Nullable String firstPresent(Map<String, String> sample, String... columns) {
        return Stream.of(columns).filter(sample::containsKey).findFirst().orElse(null);
    }

    /**
     * Sets the column to NULL if it holds time 0, which exporters write for an unknown time. A helper for
     * {@link #correct}.
     */
    static void clearIfZeroTime(RecordBuffer record, String column) {
        record.find(column).filter(KnownFormat::isZeroTime).ifPresent(time -> time.put(""));
    }

    private static boolean isZeroTime(RecordBuffer.Column time) {
        String text = time.text();
        return text.equals("0")
                || (text.length() > 1
                        && (text.charAt(0) == '0' || text.charAt(1) == '9')
                        && ZERO_TIME.matcher(text).matches());
    }

    /**
     * Replaces a start time of 0, which exporters write for an unknown start, with the time at which the collector
     * received the flow. Otherwise the flow would be dated 1970. A helper for {@link #correct}.
     */
    static void useArrivalIfStartIsZero(RecordBuffer record, String start, String arrival) {
        record.find(start)
                .filter(KnownFormat::isZeroTime)
                .ifPresent(column -> record.find(arrival)
                        .filter(RecordBuffer.Column::hasValue)
                        .ifPresent(received -> column.put(received.text())));
    }
}
