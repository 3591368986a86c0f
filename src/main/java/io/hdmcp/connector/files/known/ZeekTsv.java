package io.hdmcp.connector.files.known;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.connector.files.format.BadRecord;
import io.hdmcp.connector.files.format.CellSplitter;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.connector.files.format.TextFormat;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.SetupException;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Zeek's tab-separated logs, whose '#' lines declare the columns, their types, and the markers for unset and empty
 * values.
 */
public final class ZeekTsv implements TextFormat {
    private static final String SEPARATOR = "#separator ";
    private static final Pattern LIST_TYPE = Pattern.compile("(?:set|vector|table)\\[(.*)]");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(\\\\|x\\p{XDigit}{2})");
    private static final Pattern UNPRINTABLE = Pattern.compile("[^ -~\\x08\\f\\n\\r\\t]");
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cntrl}&&[^\\x08\\f\\n\\r\\t]]");

    /** Public datasets such as IoT-23 have labels appended to each line, after three spaces in place of a tab. */
    private static final String LABEL_SEPARATOR = "   ";

    private final char separator;
    private final List<Line> header;
    private final List<String> fields;

    private ZeekTsv(char separator, List<Line> header) {
        this.separator = separator;
        this.header = header;
        this.fields = directive("#fields");
    }

    static boolean isHeader(String firstLine) {
        return firstLine.startsWith(SEPARATOR) || firstLine.startsWith("#fields\t");
    }

    /** Returns the syntax that the file's header declares, or empty if the header is still being written. */
    static Optional<TextFormat> of(Path path, List<Line> head) {
        String first = head.get(0).text();
        String separator = first.startsWith(SEPARATOR) ? unescape(first.substring(SEPARATOR.length())) : "\t";
        List<Line> header =
                head.stream().takeWhile(line -> line.text().startsWith("#")).toList();
        ZeekTsv format = new ZeekTsv(separator.isEmpty() ? '\t' : separator.charAt(0), header);
        if (header.size() == head.size() && format.fields.isEmpty()) {
            return Optional.empty();
        }
        if (format.fields.isEmpty()
                || withLabels(format.fields).size() > Dataset.MAX_FIELDS
                || separator.length() > 1
                || format.separator > '~') {
            throw new SetupException(
                    LineReader.location(path, head.get(0).number()) + ": a Zeek log needs a #fields line of 1 to "
                            + Dataset.MAX_FIELDS + " columns above its records, and a #separator of one character.");
        }
        return Optional.of(format);
    }

    /**
     * Returns the values of the first header line with this name, such as "#fields", or an empty list if there is none.
     */
    List<String> directive(String name) {
        return header.stream()
                .map(line -> split(line.text()))
                .filter(cells -> cells.get(0).equals(name))
                .findFirst()
                .map(cells -> cells.subList(1, cells.size()))
                .orElse(List.of());
    }

    private String marker(String name, String usual) {
        return directive(name).stream()
                .filter(marker -> !marker.isEmpty())
                .findFirst()
                .orElse(usual);
    }

    private List<String> split(String line) {
        return List.of(line.split(Pattern.quote(String.valueOf(separator)), -1));
    }

    private static List<String> withLabels(List<String> cells) {
        return IntStream.range(0, cells.size())
                .boxed()
                .flatMap(i -> i < cells.size() - 1
                        ? Stream.of(cells.get(i))
                        : Stream.of(cells.get(i).split(LABEL_SEPARATOR, -1)))
                .toList();
    }

    @Override
    public String name() {
        return "Zeek's TSV";
    }

    /**
     * Returns false, because the header declares the marker for NULL, and Zeek escapes a value that is literally "-".
     */
    @Override
    public boolean isDashNull() {
        return false;
    }

    /** Concatenated logs repeat their header. That is accepted unless the #fields line changes. */
    @Override
    public boolean isRecord(LineReader line) {
        if (!line.startsWith('#')) {
            return !line.containsOnly(" \t");
        }
        List<String> cells = split(line.text());
        if (cells.get(0).equals("#fields")
                && line.hasLineBreak()
                && !cells.subList(1, cells.size()).equals(fields)) {
            throw new SetupException(line.location()
                    + ": the #fields change here. Put each part in a file of its own, and serve their folder.");
        }
        return false;
    }

    @Override
    public Parser newParser(RecordBuffer out) {
        List<String> names = withLabels(fields);
        List<String> types = withLabels(directive("#types"));
        List<Cell> cells = IntStream.range(0, names.size())
                .mapToObj(i -> new Cell(out, names.get(i), i < types.size() ? types.get(i) : ""))
                .toList();
        List<Cell> labels = cells.subList(fields.size() - 1, cells.size());
        return (bytes, from, to) -> {
            int start = from;
            for (int i = 0; i < fields.size(); i++) {
                int end = CellSplitter.indexOf(separator, bytes, start, to);
                if ((end == to) != (i == fields.size() - 1)) {
                    throw BadRecord.wrongWidth(end == to ? i + 1 : cells.size() + 1, cells.size());
                }
                if (end < to || labels.size() == 1) {
                    cells.get(i).put(bytes, start, end);
                } else {
                    putLabels(
                            labels,
                            new String(bytes, start, end - start, UTF_8).split(LABEL_SEPARATOR, -1),
                            cells.size());
                }
                start = end + 1;
            }
        };
    }

    private static void putLabels(List<Cell> labels, String[] values, int width) {
        if (values.length != labels.size()) {
            throw BadRecord.wrongWidth(width - labels.size() + values.length, width);
        }
        for (int i = 0; i < values.length; i++) {
            labels.get(i).put(values[i]);
        }
    }

    /** Decodes one column's values. */
    private final class Cell {
        private final String unset = marker("#unset_field", "-");
        private final String empty = marker("#empty_field", "(empty)");
        private final Pattern setSeparator = Pattern.compile(Pattern.quote(marker("#set_separator", ",")));
        private final RecordBuffer.Column column;
        private final boolean isList;

        Cell(RecordBuffer out, String name, String type) {
            Matcher list = LIST_TYPE.matcher(type);
            isList = list.matches();
            DeclaredType declared = switch (isList ? list.group(1) : type) {
                case "time" -> DeclaredType.UNIX_SECONDS;
                case "addr" -> DeclaredType.ADDRESS;
                case "count", "counter", "int", "port" -> DeclaredType.INTEGER;
                case "double", "interval" -> DeclaredType.DECIMAL;
                case "bool" -> DeclaredType.BOOLEAN;
                case "" -> DeclaredType.UNKNOWN;
                default -> DeclaredType.TEXT;
            };
            column = out.newColumn(name.isBlank() ? "_" : SqlNames.identifier(name), declared, isList);
        }

        /** Stores a value. Most values need no decoding, and are stored as a range of the line without being copied. */
        void put(byte[] bytes, int from, int to) {
            boolean mayBeMarker = to - from == unset.length() || to - from == empty.length();
            if (isList
                    || (mayBeMarker && (bytes[from] == unset.charAt(0) || bytes[from] == empty.charAt(0)))
                    || CellSplitter.indexOf('\\', bytes, from, to) < to) {
                put(new String(bytes, from, to - from, UTF_8));
            } else {
                column.put(from, to);
            }
        }

        void put(String written) {
            if (written.equals(unset) || (!isList && written.equals(empty))) {
                return;
            }
            if (!isList) {
                column.put(unescape(written));
                return;
            }
            ArrayNode list = Json.array();
            for (String element :
                    written.equals(empty) || written.isEmpty() ? new String[0] : setSeparator.split(written, -1)) {
                list.add(element.equals(unset) || element.equals(empty) ? null : unescape(element));
            }
            column.putList(list.isEmpty() ? "[]" : list.toString());
        }
    }

    /** Decodes Zeek's escapes. Bytes that are not UTF-8 text stay escaped, as they do in Zeek's JSON. */
    private static String unescape(String written) {
        if (written.indexOf('\\') < 0) {
            return written;
        }
        // In this ISO 8859-1 string, each character stands for one byte.
        String bytes = ESCAPE.matcher(new String(written.getBytes(UTF_8), StandardCharsets.ISO_8859_1))
                .replaceAll(escape -> Matcher.quoteReplacement(
                        escape.group(1).length() == 1
                                ? "\\"
                                : Character.toString(
                                        Integer.parseInt(escape.group(1).substring(1), 16))));
        byte[] decoded = bytes.getBytes(StandardCharsets.ISO_8859_1);
        return ByteBufUtil.isText(Unpooled.wrappedBuffer(decoded), UTF_8)
                        && !CONTROL.matcher(bytes).find()
                ? new String(decoded, UTF_8)
                : UNPRINTABLE
                        .matcher(bytes)
                        .replaceAll(other ->
                                "\\\\x%02x".formatted((int) other.group().charAt(0)));
    }
}
