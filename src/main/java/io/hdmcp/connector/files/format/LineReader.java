package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Reads a file line by line, as bytes. Offsets refer to the content after any decompression. */
public final class LineReader implements Closeable {
    /**
     * The maximum length of a line. A longer line is truncated to one byte more than this, so that callers can detect
     * it.
     */
    public static final int MAX_BYTES = 2_000_000;

    private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(UTF_8);

    private final Path path;
    private final InputStream content;
    private final CRC32C checksum = new CRC32C();

    /** The bytes from {@code start} to {@code filled} have been read but not yet consumed. */
    private byte[] buffer = new byte[64 << 10];

    private int start;
    private int filled;
    private long offset;
    private long linesRead;
    /** Whether the last search for a line break passed an odd number of quotes. */
    private boolean hasOddQuotes;

    /** The current line, without its line break. */
    private byte[] line = buffer;

    private int from;
    private int to;
    private long number;
    private boolean hasLineBreak;

    /** A position between two lines: its byte offset, and the number of lines before it. */
    public record Position(long offset, long lines) {
        public static final Position START = new Position(0, 0);
    }

    public LineReader(InputFile file, Position position) throws IOException {
        this.path = file.path();
        this.content = file.openAt(position.offset());
        this.offset = position.offset();
        this.linesRead = position.lines();
    }

    /**
     * Advances to the next line, or returns false at the end of the file. If {@code quoting} is not null, a line break
     * inside quotes does not end the line.
     */
    public boolean next(@Nullable CellSplitter quoting) throws IOException {
        long before = offset;
        skipPadding();
        number = ++linesRead;
        int length = quoting == null ? findLineBreak(0) : findLineBreakAndQuotes(0);
        if (length > MAX_BYTES) {
            setLine(Arrays.copyOfRange(buffer, start, start + MAX_BYTES + 1), 0, MAX_BYTES + 1);
            for (; length > MAX_BYTES; length = findLineBreak(0)) {
                consume(length);
            }
            consumeLine(length, lineBreakBytes(length));
        } else {
            if (quoting != null && hasOddQuotes && quoting.isOpen(buffer, start, start + length)) {
                length = extendThroughQuotes(quoting, length);
            }
            int breakBytes = lineBreakBytes(length);
            setLine(buffer, start, start + length);
            consumeLine(length, breakBytes);
        }
        return offset > before;
    }

    /**
     * Skips NUL bytes and a byte order mark. When logrotate truncates a log whose writer keeps its offset, the old
     * content is replaced by NUL bytes.
     */
    private void skipPadding() throws IOException {
        while (has(1) && buffer[start] == 0) {
            int count = 0;
            while (start + count < filled && buffer[start + count] == 0) {
                count++;
            }
            consume(count);
        }
        if (has(BYTE_ORDER_MARK.length)
                && buffer[start] == BYTE_ORDER_MARK[0]
                && Arrays.equals(
                        buffer, start, start + BYTE_ORDER_MARK.length, BYTE_ORDER_MARK, 0, BYTE_ORDER_MARK.length)) {
            consume(BYTE_ORDER_MARK.length);
        }
    }

    /**
     * Returns the distance from {@link #start} to the next line break, skipping the first {@code searched} bytes. The
     * search also stops at the end of the file, and soon after {@link #MAX_BYTES}.
     */
    private int findLineBreak(int searched) throws IOException {
        return search(searched, '\r');
    }

    private int findLineBreakAndQuotes(int searched) throws IOException {
        return search(searched, '"');
    }

    /**
     * {@code highest} is the highest byte value of interest, so that the inner loop needs only one comparison per byte.
     */
    private int search(int searched, char highest) throws IOException {
        hasOddQuotes = false;
        int length = searched;
        while (length <= MAX_BYTES && has(length + 1)) {
            int at = start + length;
            while (at < filled && buffer[at] > highest) {
                at++;
            }
            length = at - start;
            if (at < filled) {
                if (buffer[at] == '\n' || buffer[at] == '\r') {
                    break;
                }
                hasOddQuotes ^= buffer[at] == '"';
                length++;
            }
        }
        return length;
    }

    /** Returns the length of the record whose first line is {@code firstLength} long and ends inside quotes. */
    private int extendThroughQuotes(CellSplitter quoting, int firstLength) throws IOException {

        int length = firstLength;
        int added = 0;
        while (length <= MAX_BYTES && lineBreakBytes(length) > 0) {
            length = findLineBreakAndQuotes(length + lineBreakBytes(length));
            added++;
            // Splitting the record again for every line would take quadratic time.
            if ((hasOddQuotes || Integer.bitCount(added) == 1) && !quoting.isOpen(buffer, start, start + length)) {
                break;
            }
        }
        if (added == 0 || length > MAX_BYTES || !quoting.isOneRecord(buffer, start, start + length)) {
            return firstLength;
        }
        linesRead += added;
        return length;
    }

    private int lineBreakBytes(int length) throws IOException {
        if (!has(length + 1)) {
            return 0;
        }
        return buffer[start + length] == '\r' && has(length + 2) && buffer[start + length + 1] == '\n' ? 2 : 1;
    }

    /** Returns whether the buffer holds {@code count} unconsumed bytes, after reading more if necessary. */
    private boolean has(int count) throws IOException {
        while (filled - start < count) {
            int kept = filled - start;
            byte[] target = kept == buffer.length ? new byte[2 * kept] : buffer;
            if (start > 0 || kept == buffer.length) {
                System.arraycopy(buffer, start, target, 0, kept);
            }
            buffer = target;
            start = 0;
            int read = content.read(buffer, kept, buffer.length - kept);
            filled = kept + Math.max(0, read);
            if (read < 0) {
                return false;
            }
        }
        return true;
    }

    private void setLine(byte[] bytes, int lineStart, int lineEnd) {
        line = bytes;
        from = lineStart;
        to = lineEnd;
    }

    private void consumeLine(int length, int breakBytes) {
        hasLineBreak = breakBytes > 0;
        consume(length + breakBytes);
    }

    private void consume(int count) {
        checksum.update(buffer, start, count);
        start += count;
        offset += count;
    }

    /** Returns the current line's number, counting from 1. */
    public long number() {
        return number;
    }

    public String location() {
        return location(path, number);
    }

    public static String location(Path path, long line) {
        return path + ", line " + line;
    }

    public Position position() {
        return new Position(offset, linesRead);
    }

    /** Returns the running checksum of all bytes consumed since the caller last reset it. */
    public CRC32C checksum() {
        return checksum;
    }

    public boolean hasLineBreak() {
        return hasLineBreak;
    }

    public int length() {
        return to - from;
    }

    public boolean startsWith(char character) {
        return to > from && line[from] == character;
    }

    boolean isExactly(byte[] other) {
        return length() == other.length && Arrays.equals(line, from, to, other, 0, other.length);
    }

    public boolean containsOnly(String characters) {
        int at = from;
        while (at < to && characters.indexOf(line[at]) >= 0) {
            at++;
        }
        return at == to;
    }

    public String text() {
        return new String(line, from, length(), UTF_8);
    }

    /** Returns the current line's bytes, which are valid only until the next line is read. */
    public RecordBytes bytes() {
        return new RecordBytes(line, from, to);
    }

    @Override
    public void close() throws IOException {
        content.close();
    }
}
