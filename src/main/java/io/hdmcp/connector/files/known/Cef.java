package io.hdmcp.connector.files.known;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.connector.files.format.BadRecord;
import io.hdmcp.connector.files.format.KeyValueFormat;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.connector.files.format.TextFormat;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The Common Event Format, in which many firewalls and sensors write to syslog. */
final class Cef extends KnownFormat {
    private static final List<String> HEADER = List.of(
            "cef_version",
            "device_vendor",
            "device_product",
            "device_version",
            "signature_id",
            "event_name",
            "event_severity");

    Cef() {
        super("CEF events", "", """
                rt | TIME | When the event happened.
                start end | TIME | When the activity began and ended. Write "end" in double quotes.
                time_received | TIME | The time in the syslog header.
                src dst | ADDRESS | The source and the destination.
                spt dpt | INTEGER | The source's and the destination's port.
                in | INTEGER | Bytes from the source to the destination.
                out | INTEGER | Bytes from the destination to the source.
                act | | What the device did.
                event_severity | MIXED | From 0 to 10, the most severe, or a word.
                device_version signature_id event_name line_prefix | TEXT |
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(HEADER);
    }

    @Override
    public String timeColumn(Map<String, String> sample) {
        return requireNonNullElse(
                firstPresent(sample, "rt", "start", "end", "time_received"), ReadOptions.NO_TIME_COLUMN);
    }

    /**
     * Parses CEF lines: seven header values, each ended by '|', and then key=value pairs whose values are escaped
     * rather than quoted.
     */
    static final class Lines implements TextFormat {
        private static final Pattern START = Pattern.compile("(?<![\\w\"])CEF: ?(?=\\d+\\|)");
        private static final Pattern KEY = Pattern.compile("(?<![^ ])([\\w.-]{1,100}+)=");
        private static final Pattern ESCAPE = Pattern.compile("\\\\([\\\\|=nr])");

        static boolean matches(List<Line> head) {
            return 2
                                    * head.stream()
                                            .filter(line -> !line.text().startsWith("\"")
                                                    && START.matcher(line.text())
                                                            .find())
                                            .count()
                            > head.size()
                    && (head.get(0).text().contains("=") || head.get(0).text().contains("|"));
        }

        @Override
        public String name() {
            return "text";
        }

        @Override
        public boolean isRecord(LineReader line) {
            return !line.containsOnly(" \t");
        }

        @Override
        public Parser newParser(RecordBuffer out) {
            List<RecordBuffer.Column> header = HEADER.stream()
                    .map(name -> out.column(name, DeclaredType.UNKNOWN))
                    .toList();
            return (bytes, from, to) -> {
                String line = new String(bytes, from, to - from, UTF_8);
                Matcher start = START.matcher(line);
                if (!start.find()) {
                    throw new BadRecord("the line has no CEF header");
                }
                KeyValueFormat.prefixValues(line.substring(0, start.start()))
                        .forEach((name, value) ->
                                out.column(name, DeclaredType.UNKNOWN).put(value));
                int at = start.end();
                for (RecordBuffer.Column column : header) {
                    int end = at;
                    while (end < line.length() && line.charAt(end) != '|') {
                        end += line.charAt(end) == '\\' ? 2 : 1;
                    }
                    if (end >= line.length()) {
                        throw new BadRecord("the CEF header has fewer than " + HEADER.size() + " values");
                    }
                    column.put(unescape(line.substring(at, end)));
                    at = end + 1;
                }
                putPairs(line.substring(at), out);
            };
        }

        private static void putPairs(String pairs, RecordBuffer out) {
            List<MatchResult> keys = KEY.matcher(pairs).results().toList();
            for (int i = 0; i < keys.size(); i++) {
                RecordBuffer.Column column =
                        out.column(SqlNames.identifier(keys.get(i).group(1)), DeclaredType.UNKNOWN);
                if (column.hasValue()) {
                    throw new BadRecord("the key " + Failure.quote(keys.get(i).group(1)) + " is in the line twice");
                }
                column.put(unescape(pairs.substring(
                                keys.get(i).end(),
                                i + 1 < keys.size() ? keys.get(i + 1).start() : pairs.length())
                        .strip()));
            }
        }

        private static String unescape(String written) {
            return ESCAPE.matcher(written)
                    .replaceAll(escape -> Matcher.quoteReplacement(
                            escape.group(1).replace('n', '\n').replace('r', '\r')));
        }
    }
}
