package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.ZstdInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.GZIPInputStream;

/**
 * One of the user's files, open for reading. Reads are unaffected if the file is renamed, and stop at the size that it
 * had when it was opened.
 */
public final class InputFile implements Closeable {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int HEAD_BYTES = 8 << 10;
    private static final int GZIP = 0x1f8b;
    private static final int ZSTD = 0x28b52ffd;
    /** The magic number of the skippable frame that pzstd writes first. */
    private static final int ZSTD_SKIPPED_FRAME = 0x502a4d18;

    private static final int PARQUET = 0x50415231;

    private final Path path;
    private final FileChannel channel;
    private final long size;
    /**
     * The first four bytes. They identify the file's type better than its extension: a rotated log may be
     * conn.log.gz.1.
     */
    private final int magicNumber;

    private long position;

    public InputFile(Path path) throws IOException {
        this.path = path;
        this.channel = FileChannel.open(path);
        this.size = channel.size();
        this.magicNumber = intAt(0);
    }

    private int intAt(long offset) throws IOException {
        ByteBuffer four = ByteBuffer.allocate(Integer.BYTES);
        channel.read(four, offset);
        return four.getInt(0);
    }

    public Path path() {
        return path;
    }

    public boolean isParquet() {
        return magicNumber == PARQUET && size > Integer.BYTES;
    }

    public boolean isCompressed() {
        return magicNumber >>> 16 == GZIP || magicNumber == ZSTD || magicNumber == ZSTD_SKIPPED_FRAME;
    }

    /** Returns false if a compressed or Parquet file is truncated. Any other file counts as complete. */
    public boolean isComplete() throws IOException {
        if (!isCompressed()) {
            return !isParquet() || intAt(size - Integer.BYTES) == PARQUET;
        }
        try (InputStream whole = openAt(0)) {
            whole.transferTo(OutputStream.nullOutputStream());
            return true;
        } catch (IOException cutShort) {
            return false;
        }
    }

    /** Returns the offset that the last read reached in the file on disk, before any decompression. */
    public long position() {
        return position;
    }

    public InputStream openAt(long offset) throws IOException {
        if (!isCompressed()) {
            return new RawStream(offset);
        }
        InputStream content = magicNumber >>> 16 == GZIP
                ? new GZIPInputStream(new RawStream(0), BUFFER_BYTES)
                : new ZstdInputStream(new RawStream(0));
        content.skipNBytes(offset);
        return content;
    }

    /** Opens the content, skipping any byte order mark. */
    InputStream openText() throws IOException {
        return openAt(startsWith("efbbbf") ? 3 : 0);
    }

    /** Returns the first 8 KB of the content as text, for detecting its syntax. */
    public String head() throws IOException {
        try (InputStream content = openText()) {
            return new String(content.readNBytes(HEAD_BYTES), UTF_8);
        }
    }

    /** Whether the content begins with one of these sequences of up to four bytes, which are written in hex. */
    public boolean startsWith(String... magicNumbers) throws IOException {
        try (InputStream content = openAt(0)) {
            return Stream.of(magicNumbers)
                    .anyMatch(HexFormat.of().formatHex(content.readNBytes(Integer.BYTES))::startsWith);
        }
    }

    /** Adds the next {@code bytes} bytes, or as many as remain, to {@code checksum}, and returns its value. */
    public static long checksum(InputStream content, long bytes, CRC32C checksum) throws IOException {
        byte[] buffer = new byte[BUFFER_BYTES];
        for (int read = 1; bytes > 0 && read > 0; bytes -= read) {
            read = content.readNBytes(buffer, 0, (int) Math.min(bytes, buffer.length));
            checksum.update(buffer, 0, read);
        }
        return checksum.getValue();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private final class RawStream extends InputStream {
        private long offset;

        RawStream(long offset) {
            this.offset = offset;
        }

        /**
         * GZIPInputStream relies on this method. Without it, reading could stop after the first member of a gzip file.
         */
        @Override
        public int available() {
            return (int) Math.max(0, Math.min(size - offset, Integer.MAX_VALUE));
        }

        @Override
        public int read(byte[] into, int from, int length) throws IOException {
            int read = available() == 0
                    ? -1
                    : channel.read(ByteBuffer.wrap(into, from, Math.min(length, available())), offset);
            offset += Math.max(0, read);
            position = offset;
            return read;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }
    }
}
