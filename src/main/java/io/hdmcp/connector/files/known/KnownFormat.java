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

/** One product's log, recognised by the names of its columns, whichever syntax the file has. Names here are in lower case. */
public abstract class KnownFormat {
    /** For the files that no other format recognises. */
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

    /** The Unix time 0 as it is printed in any time zone, or a date of zeros. */
    private static final Pattern ZERO_TIME =
            Pattern.compile("(1970-01-01|1969-12-31|0000-00-00).\\d\\d:[03]0:00(\\.0+)?(\\+00)?");

    /** In words that can follow "read as". */
    public final String name;
    /** What someone who writes SQL for it must know, as sentences. It may be empty. */
    public final String summary;

    private final Map<String, DeclaredType> types = new HashMap<>();
    private final Map<String, String> descriptions = new HashMap<>();

    /** Each line of {@code columnTable} is "names | type | description". The type is a {@link DeclaredType}, or blank to infer it. */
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

    abstract boolean matches(Set<String> columns);

    /**
     * The column that windows apply to, "none", or null to choose it as for any other file.
     *
     * @param sample the first value of each column, which may be empty
     */
    public @Nullable String timeColumn(Map<String, String> sample) {
        return null;
    }

    /** {@code fromFile} is what the file's syntax says. A type that the file itself declares is never overruled. */
    public DeclaredType typeOf(String column, DeclaredType fromFile) {
        DeclaredType own = types.getOrDefault(column, fromFile);
        return fromFile.isTrusted() || (own == DeclaredType.MIXED && fromFile.isString()) ? fromFile : own;
    }

    /** Whether any two files that it recognises belong in one dataset, however their columns differ. */
    public boolean isOneKindOfLog() {
        return true;
    }

    /** Empty if there is none. */
    public String descriptionOf(String column) {
        return descriptions.getOrDefault(column, "");
    }

    /** Nothing to look for an end by its name, as for any other dataset. */
    public Optional<Lifetime> lifetime(FlowColumns columns) {
        return Optional.empty();
    }

    /** Nothing if its records are not flows. */
    public Optional<FlowMapping> flows(FlowColumns columns) {
        return Optional.empty();
    }

    /** Whether the line is a summary or the like, and no record. */
    public boolean isTrailer(LineReader line) {
        return false;
    }

    /** Rewrites the values of a record that would be misread as they are. */
    public void correct(RecordBuffer record) {}

    /** Whether the value "-" means NULL, as it does in most logs. */
    public boolean isDashNull() {
        return true;
    }

    static @Nullable String firstPresent(Map<String, String> sample, String... columns) {
        return Stream.of(columns).filter(sample::containsKey).findFirst().orElse(null);
    }

    /** For exporters that write the time 0 where they have none. */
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

    /** For exporters that write 0 where a flow has no start. The collector's arrival time is then the only time that it has. */
    static void useArrivalIfStartIsZero(RecordBuffer record, String start, String arrival) {
        record.find(start)
                .filter(KnownFormat::isZeroTime)
                .ifPresent(column -> record.find(arrival)
                        .filter(RecordBuffer.Column::hasValue)
                        .ifPresent(received -> column.put(received.text())));
    }
}
