package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lines of key=value pairs, as firewalls write them, perhaps after a syslog header. */
public final class KeyValueFormat implements TextFormat {
    private static final int MIN_PAIRS = 3;
    /** The column for the text before the first key. */
    private static final String PREFIX_COLUMN = "line_prefix";

    /** The first key follows the start of the line, a space, or the end of a syslog header. */
    private static final Pattern FIRST_KEY = Pattern.compile("(?<![^\\s>|\\]:])[A-Za-z_][\\w.-]{0,99}+=");

    private static final Pattern KEY = Pattern.compile("\\[?([A-Za-z_][\\w.-]{0,99}+)=");
    /** Matches an ISO time in a syslog header. The older BSD timestamp is not used, because it has no year. */
    private static final Pattern SYSLOG_TIME =
            Pattern.compile("(?:<\\d+>(?:1 )?)?(\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\S+)");

    /**
     * Returns whether most lines are key=value pairs. A CSV file with such pairs in a column is ruled out by its
     * header, which has none.
     */
    public static boolean matches(List<Line> head) {
        List<String> lines = head.stream()
                .map(Line::text)
                .filter(line -> !line.startsWith("#"))
                .toList();
        Predicate<String> hasPairs =
                line -> FIRST_KEY.matcher(line).results().limit(MIN_PAIRS).count() == MIN_PAIRS;
        return !lines.isEmpty()
                && 2 * lines.stream().filter(hasPairs).count() > lines.size()
                && (lines.get(0).contains("=") || !lines.get(0).matches("(?s).*[,\\t;|].*"));
    }

    @Override
    public String name() {
        return "key=value lines";
    }

    @Override
    public boolean isRecord(LineReader line) {
        return !line.containsOnly(" \t") && !line.startsWith('#');
    }

    @Override
    public Parser newParser(RecordBuffer out) {
        Map<String, String> columnNames = new HashMap<>();
        return (bytes, from, to) -> {
            if (columnNames.size() > Dataset.MAX_FIELDS) {
                columnNames.clear();
            }
            new LineParser(new String(bytes, from, to - from, UTF_8)).parse().forEach((key, value) -> {
                RecordBuffer.Column column = out.column(
                        columnNames.computeIfAbsent(key, SqlNames::identifier),
                        key.equals(PREFIX_COLUMN) ? DeclaredType.TEXT : DeclaredType.UNKNOWN);
                if (column.hasValue()) {
                    throw new BadRecord("two of the line's keys would both be named " + Failure.quote(column.name));
                }
                if (value instanceof ArrayNode list) {
                    column.putList(list.toString());
                } else {
                    column.put(value.toString());
                }
            });
        };
    }

    /** Returns the column values for the text before a line's own values, which is usually a syslog header. */
    public static Map<String, String> prefixValues(String prefix) {
        Map<String, String> values = new LinkedHashMap<>();
        Matcher time = SYSLOG_TIME.matcher(prefix);
        if (time.lookingAt()) {
            values.put("time_received", time.group(1));
        }
        if (!prefix.isBlank()) {
            values.put(PREFIX_COLUMN, prefix.strip());
        }
        return values;
    }

    private static final class LineParser {
        private final String line;
        /** Each value is a String or an ArrayNode. */
        private final Map<String, Object> values = new LinkedHashMap<>();

        private final ArrayNode flags = Json.array();
        private int at;

        LineParser(String line) {
            this.line = line;
        }

        Map<String, Object> parse() {
            Matcher first = FIRST_KEY.matcher(line);
            if (!first.find()) {
                throw new BadRecord("the line has no key=value pair");
            }
            values.putAll(prefixValues(line.substring(0, first.start())));
            // Linux's netfilter writes its flags as bare words, and LEN for each layer.
            boolean isNetfilter = line.contains("IN=") && line.contains(" OUT=");
            Matcher key = KEY.matcher(line);
            for (at = first.start(); key.region(at, line.length()).lookingAt(); ) {
                at = key.end();
                String name = key.group(1);

                put(name, line.startsWith("\"", at) ? quotedValue(key) : bareValue(key, isNetfilter), isNetfilter);
            }
            if (!flags.isEmpty()) {
                put("flags", flags, true);
            }
            return values;
        }

        /**
         * Rejects a repeated key unless {@code mayRepeat}, so that two lines that have run together are not read as one
         * record.
         */
        private void put(String name, Object value, boolean mayRepeat) {
            String free = name;
            for (int number = 2; values.containsKey(free); number++) {
                if (!mayRepeat || number > 4 || name.equals("IN")) {
                    throw new BadRecord("the key " + Failure.quote(name) + " is in the line twice");
                }
                free = name + "_" + number;
            }
            values.put(free, value);
        }

        private String quotedValue(Matcher key) {
            StringBuilder value = new StringBuilder();
            for (at++; at < line.length() && line.charAt(at) != '"'; at++) {
                at += line.startsWith("\\\"", at) || line.startsWith("\\\\", at) ? 1 : 0;
                value.append(line.charAt(at));
            }
            boolean isClosed = at++ < line.length();
            while (at < line.length() && " \t,;]".indexOf(line.charAt(at)) >= 0) {
                at++;
            }
            if (!isClosed
                    || (at < line.length() && !key.region(at, line.length()).lookingAt())) {
                throw new BadRecord("a quote is out of place or never closed");
            }
            return value.toString();
        }

        /**
         * Reads an unquoted value. It extends to the next key, because some programs do not quote values that have
         * spaces.
         */
        private String bareValue(Matcher key, boolean hasFlags) {
            int start = at;
            int end = skipWord();
            while (at < line.length() && !key.region(at, line.length()).lookingAt()) {
                int wordStart = at;
                int wordEnd = skipWord();
                if (!hasFlags) {
                    end = wordEnd;
                } else if (!line.startsWith("]", wordStart)) {
                    flags.add(line.substring(wordStart, wordEnd));
                }
            }
            return line.substring(
                    start,
                    at < line.length() && end > start && ",;".indexOf(line.charAt(end - 1)) >= 0 ? end - 1 : end);
        }

        /** Moves past a word and the spaces after it, and returns where the word ends. */
        private int skipWord() {
            while (at < line.length() && line.charAt(at) > ' ') {
                at++;
            }
            int end = at;
            while (at < line.length() && line.charAt(at) <= ' ') {
                at++;
            }
            return end;
        }
    }
}
