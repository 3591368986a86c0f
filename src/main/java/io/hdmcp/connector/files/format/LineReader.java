package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.model.error.SetupException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;

/** Steps through a file's lines, as bytes. Offsets are in its content, after any decompression. */
public final class LineReader implements Closeable {
    /** In place of a delimiter, where a quote means nothing. */
    public static final int UNQUOTED = -1;

    static final int MAX_BYTES = 2_000_000;
    private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(UTF_8);

    private final Path path;
    private final InputStream content;
    private final CRC32C checksum = new CRC32C();
    private byte[] bytes = new byte[64 << 10];
    private int filled;
    /** Of the current line, in {@link #bytes}: its text, and what follows its line break. */
    private int start;

    private int end;
    private int next;
    private long number;
    private Position position;

    /** A place between two lines, and how many lie before it. */
    public record Position(long offset, long lines) {
        public static final Position START = new Position(0, 0);
    }

    public LineReader(InputFile file, Position from) throws IOException {
        this.path = file.path();
        this.content = file.openAt(from.offset());
        this.position = from;
    }

    /** A line break inside quotes, which open only after {@code delimiter} or at the start, does not end the line. */
    public boolean next(int delimiter) throws IOException {
        start = next;
        number = position.lines() + 1;
        int breaks = 1;
        int length = 0;
        int quoteClosedAt = -2;
        for (boolean quoted = false; ; length++) {
            length = delimiter == UNQUOTED ? skipToLineBreak(length) : skipToQuoteOrLineBreak(length);
            if (start + length == filled) {
                if (!fill()) {
                    break;
                }
                length--;
                continue;
            }
            byte character = bytes[start + length];
            if (character == '"' && quoted) {
                quoted = false;
                quoteClosedAt = length;
            } else if (character == '"') {
                quoted = quoteClosedAt == length - 1 || startsCell(length, delimiter);
            } else if (!quoted) {
                break;
            } else if (character == '\n') {
                breaks++;
            }
        }
        int whole = length + lineBreakBytes(length);
        end = start + length;
        next = start + whole;
        checksum.update(bytes, start, whole);
        position = new Position(position.offset() + whole, position.lines() + breaks);
        if (startsWith(BYTE_ORDER_MARK)) {
            start += BYTE_ORDER_MARK.length;
        }
        return whole > 0;
    }

    private int skipToLineBreak(int length) {
        int at = start + length;
        while (at < filled && (bytes[at] > '\r' || (bytes[at] != '\n' && bytes[at] != '\r'))) {
            at++;
        }
        return at - start;
    }

    private int skipToQuoteOrLineBreak(int length) {
        int at = start + length;
        while (at < filled && (bytes[at] > '"' || (bytes[at] != '"' && bytes[at] != '\n' && bytes[at] != '\r'))) {
            at++;
        }
        return at - start;
    }

    private boolean startsCell(int length, int delimiter) {
        int before = start + length - 1;
        while (before >= start && bytes[before] == ' ' && delimiter != ' ') {
            before--;
        }
        return before < start
                || bytes[before] == delimiter
                || Arrays.equals(bytes, start, before + 1, BYTE_ORDER_MARK, 0, BYTE_ORDER_MARK.length);
    }

    private int lineBreakBytes(int length) throws IOException {
        if (start + length == filled) {
            return 0;
        }
        return bytes[start + length] == '\r'
                        && (start + length + 1 < filled || fill())
                        && bytes[start + length + 1] == '\n'
                ? 2
                : 1;
    }

    /** Reads more, and keeps what there is of the current line. */
    private boolean fill() throws IOException {
        int kept = filled - start;
        if (kept > MAX_BYTES) {
            throw new SetupException(location() + ": it is longer than 2 MB, or has a quote that is never closed.");
        }
        byte[] buffer = kept == bytes.length ? new byte[2 * kept] : bytes;
        System.arraycopy(bytes, start, buffer, 0, kept);
        bytes = buffer;
        start = 0;
        int read = content.read(bytes, kept, bytes.length - kept);
        filled = kept + Math.max(0, read);
        return read > 0;
    }

    /** From 1. */
    public long number() {
        return number;
    }

    String location() {
        return location(path, number);
    }

    public static String location(Path path, long line) {
        return path + ", line " + line;
    }

    public Position position() {
        return position;
    }

    /** Of every byte of the lines since it was last reset. */
    public CRC32C checksum() {
        return checksum;
    }

    public boolean hasLineBreak() {
        return next > end;
    }

    int length() {
        return end - start;
    }

    boolean startsWith(byte[] prefix) {
        return length() >= prefix.length
                && bytes[start] == prefix[0]
                && Arrays.equals(bytes, start, start + prefix.length, prefix, 0, prefix.length);
    }

    public boolean containsOnly(String characters) {
        int at = start;
        while (at < end && characters.indexOf(bytes[at]) >= 0) {
            at++;
        }
        return at == end;
    }

    public String text() {
        return new String(bytes, start, length(), UTF_8);
    }

    public void copyTo(OutputStream out) throws IOException {
        out.write(bytes, start, length());
        out.write('\n');
    }

    @Override
    public void close() throws IOException {
        content.close();
    }
}
