package io.hdmcp.connector.files.format;

/** Finds the cells of a record whose values are separated by one character, and may be quoted as in RFC 4180. One thread uses it. */
public final class CellSplitter {
    /** In place of a number of cells: a quote is still open at the end. */
    static final int OPEN = -1;
    /** Likewise: text follows a closing quote. */
    static final int MALFORMED = -2;

    final int width;
    private final byte delimiter;

    /** Of each cell, without its quotes. */
    final int[] starts;

    final int[] ends;
    /** Whether a cell has a quote inside its quotes, which is written twice. */
    final boolean[] hasEscapes;

    CellSplitter(char delimiter, int width) {
        this.delimiter = (byte) delimiter;
        this.width = width;
        this.starts = new int[width];
        this.ends = new int[width];
        this.hasEscapes = new boolean[width];
    }

    /** Returns the number of cells, without empty ones past the header's. Programs that separate with tabs seldom quote, so there a stray quote is text. */
    int split(byte[] bytes, int from, int to) {
        int count = split(bytes, from, to, true);
        return count != width && delimiter == '\t' && split(bytes, from, to, false) == width ? width : count;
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

    private int skipPadding(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to && bytes[at] == ' ' && delimiter != ' ') {
            at++;
        }
        return at;
    }

    /** Returns {@code to} if there is none. */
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
     * Whether lines that a quote joins are one record. Otherwise the first of them was cut short, or has a stray quote,
     * and must not take the good lines below it along.
     */
    boolean isOneRecord(byte[] bytes, int from, int secondLine, int to) {
        int count = split(bytes, from, to, true);
        if (count != width && count != OPEN) {
            return false;
        }
        int secondEnd = Math.min(indexOf('\n', bytes, secondLine, to), indexOf('\r', bytes, secondLine, to));
        boolean secondIsRecord = width > 1 && split(bytes, secondLine, secondEnd) == width;
        boolean firstIsRecord = delimiter == '\t' && split(bytes, from, secondLine, false) == width;
        return !(secondIsRecord && (count == OPEN || firstIsRecord));
    }
}
