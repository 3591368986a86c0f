package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.connector.files.column.AddressParser;
import io.hdmcp.connector.files.column.DeclaredType;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A downloaded block list: comments, and then one address or prefix per line, with no header. */
public final class AddressListFormat implements TextFormat {
    private static final Pattern ENTRY =
            Pattern.compile("(?s)\\s*+([\\p{XDigit}.:]++(?:/\\d++)?+)((?:[\\s,;#|]++|$)(.*))");
    private static final Pattern COMMENT = Pattern.compile("\\s*(#|;|//)");
    private static final Pattern CLOCK_OR_ADDRESS =
            Pattern.compile("\\d:\\d\\d|\\d\\.\\d{1,3}\\.\\d{1,3}\\.\\d|^\\s*-\\s*[\\p{XDigit}]*:");

    public static boolean matches(List<Line> head) {
        List<String> entries = head.stream()
                .map(Line::text)
                .filter(line -> !COMMENT.matcher(line).lookingAt())
                .toList();
        return !entries.isEmpty()
                && isEntry(entries.get(0))
                && 10 * entries.stream().filter(AddressListFormat::isEntry).count() >= 9L * entries.size() - 10
                && head.stream()
                        .map(Line::text)
                        .takeWhile(line -> COMMENT.matcher(line).lookingAt())
                        .reduce((above, last) -> last)
                        .filter(comment -> isHeaderOf(entries.get(0), comment))
                        .isEmpty();
    }

    /**
     * Returns whether the file looks like a block list with no entries. If the last comment contains a delimiter, it is
     * a table's header instead. A comma before a space, as in a date, does not count as a delimiter.
     */
    public static boolean hasOnlyComments(List<Line> head) {
        return head.stream().allMatch(line -> COMMENT.matcher(line.text()).lookingAt())
                && !head.get(head.size() - 1).text().matches("#.*([\t|]|,\\S).*");
    }

    /**
     * Returns whether the line is one address or prefix, with an optional note. A time or a second address outside a
     * comment disqualifies it, because the line is then a range, or part of a log that lacks its header.
     */
    private static boolean isEntry(String line) {
        Matcher entry = ENTRY.matcher(line);
        return entry.matches()
                && isNetwork(entry.group(1))
                && (COMMENT.matcher(entry.group(2)).lookingAt()
                        || !CLOCK_OR_ADDRESS.matcher(entry.group(2)).find());
    }

    private static boolean isNetwork(String text) {
        return AddressParser.parse(text) != null || AddressParser.isPrefix(text);
    }

    private static boolean isHeaderOf(String row, String comment) {
        return comment.startsWith("#")
                && ",\t|"
                        .chars()
                        .anyMatch(delimiter -> row.indexOf(delimiter) >= 0
                                && HeaderLine.cells(comment, (char) delimiter).size()
                                        == HeaderLine.cells(row, (char) delimiter)
                                                .size());
    }

    @Override
    public String name() {
        return "a list of addresses and prefixes";
    }

    @Override
    public boolean isRecord(LineReader line) {
        return !line.containsOnly(" \t") && !COMMENT.matcher(line.text()).lookingAt();
    }

    @Override
    public Parser newParser(RecordBuffer out) {
        RecordBuffer.Column net = out.column("net", DeclaredType.MIXED);
        RecordBuffer.Column note = out.column("note", DeclaredType.TEXT);
        return (bytes, from, to) -> {
            String line = new String(bytes, from, to - from, UTF_8);
            Matcher entry = ENTRY.matcher(line);
            if (!entry.matches() || !isEntry(line)) {
                throw new BadRecord("the line is not one address or prefix");
            }
            net.put(entry.group(1));
            note.put(entry.group(3).strip());
        };
    }
}
