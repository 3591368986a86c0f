package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/**
 * Finds the cells of a record whose values are separated by one character, and may be quoted as in RFC 4180. Not
 * thread-safe.
 */
public final class CellSplitter {
    /** Returned instead of a cell count if a quote is still open at the end of the record. */
    static final int OPEN = -1;
    /** Returned instead of a cell count if text follows a closing quote. */
    static final int MALFORMED = -2;

    private static final int MAX_PROSE_LINES = 3;

    final int width;
    private final byte delimiter;

    /** The offset at which each cell starts, after any opening quote. */
    final int[] starts;

    final int[] ends;
    /** Whether each cell contains an escaped (doubled) quote. */
    final boolean[] hasEscapes;

    CellSplitter(char delimiter, int width) {
        this.delimiter = (byte) delimiter;
        this.width = width;
        this.starts = new int[width];
        this.ends = new int[width];
        this.hasEscapes = new boolean[width];
    }

    /**
     * Splits a record and returns its number of cells, not counting trailing empty cells beyond the header's width.
     * Programs that separate with tabs or spaces seldom quote, so with those delimiters a stray quote is read as text.
     */
    int split(byte[] bytes, int from, int to) {
        int count = split(bytes, from, to, true);
        return count != width && isSeldomQuoted() && split(bytes, from, to, false) == width ? width : count;
    }

    private int split(byte[] bytes, int from, int to, boolean hasQuoting) {
        int count = 0;
        for (int cell = 0, at = from; at <= to; cell++, at++) {
            int start = skipPadding(bytes, at, to);
            int end = start;
            boolean isEscaped = false;
            if (hasQuoting && start < to && bytes[start] == '"') {
                end = indexOf('"', bytes, ++start, to);
                while (end + 1 < to && bytes[end + 1] == '"') {
                    isEscaped = true;
                    end = indexOf('"', bytes, end + 2, to);
                }
                if (end == to) {
                    return OPEN;
                }
                at = skipPadding(bytes, end + 1, to);
                if (at < to && bytes[at] != delimiter) {
                    return MALFORMED;
                }
            } else {
                end = indexOf((char) delimiter, bytes, start, to);
                at = end;
            }
            if (cell < width) {
                starts[cell] = start;
                ends[cell] = end;
                hasEscapes[cell] = isEscaped;
            }
            count = cell < width || end > start ? cell + 1 : count;
        }
        return count;
    }

    private boolean isSeldomQuoted() {
        return delimiter == '\t' || delimiter == ' ';
    }

    private int skipPadding(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to && bytes[at] == ' ' && delimiter != ' ') {
            at++;
        }
        return at;
    }

    /** Returns the index of the first {@code character} in the range, or {@code to} if there is none. */
    public static int indexOf(char character, byte[] bytes, int from, int to) {
        int at = from;
        while (at < to && bytes[at] != character) {
            at++;
        }
        return at;
    }

    boolean isOpen(byte[] bytes, int from, int to) {
        return split(bytes, from, to, true) == OPEN;
    }

    /**
     * Returns whether several lines that an open quote spans are really one record. If they are not, the first line is
     * truncated or has a stray quote, and the valid lines below it must not be lost with it.
     */
    boolean isOneRecord(byte[] bytes, int from, int to) {
        int count = split(bytes, from, to, true);
        if (delimiter == ' ' || (count != width && count != OPEN)) {
            return false;
        }
        List<byte[]> below = new String(bytes, from, to - from, UTF_8)
                .lines()
                .skip(1)
                .filter(line -> !line.isEmpty())
                .map(line -> line.getBytes(UTF_8))
                .toList();
        List<byte[]> records = below.stream()
                .filter(line ->
                        split(line, 0, line.length, true) == width || split(line, 0, line.length, false) == width)
                .toList();
        if (width == 1 || 2 * records.size() <= below.size()) {
            return true;
        }
        // A few lines of quoted prose may have as many commas as a record, but do not all begin with a time or a
        // number.
        return count != OPEN
                && !isSeldomQuoted()
                && records.size() <= MAX_PROSE_LINES
                && !records.stream()
                        .allMatch(line -> Character.isDigit(line[line.length > 1 && line[0] == '"' ? 1 : 0]));
    }
}
