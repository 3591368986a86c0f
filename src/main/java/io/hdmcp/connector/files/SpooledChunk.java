package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.RawBatch;
import io.hdmcp.connector.files.column.Reject;
import io.hdmcp.connector.files.format.BadRecord;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.connector.files.format.RecordBytes;
import io.hdmcp.model.SqlNames;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.segment.ProcessFolder;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Records that the follower's thread has cut from a file, and that wait on disk for an import thread to parse them. */
final class SpooledChunk implements Chunk {
    /** Chunks are large because each becomes a segment, and every segment that a query opens adds overhead. */
    static final long TARGET_BYTES = 32 << 20;

    private final Path file;
    private final String unit;
    private final RecordFormat format;
    private final Path spool;
    private final long records;
    private final long lastLine;

    private @Nullable Reader reader;
    private @Nullable RecordBuffer buffer;
    private boolean hasAllColumns;

    /** Each record is preceded by its length and its line number. */
    private static final int HEADER_BYTES = Integer.BYTES + Long.BYTES;

    private static final int BLOCK_BYTES = 256 << 10;

    /** Collects the records of one chunk. Closing it before {@link #finish} deletes them. */
    static final class Writer implements Closeable {
        private final Path spool;
        private final OutputStream out;
        private final ByteBuffer block = ByteBuffer.allocate(BLOCK_BYTES);
        private long records;
        private long bytes;
        private boolean isFinished;

        Writer(ProcessFolder folder) throws IOException {
            this.spool = folder.newPath("");
            this.out = Files.newOutputStream(spool);
        }

        void add(long line, RecordBytes record) throws IOException {
            int length = Math.min(record.length(), LineReader.MAX_BYTES + 1);
            if (block.remaining() < HEADER_BYTES + length) {
                flush();
            }
            block.putInt(length).putLong(line);
            if (length <= block.remaining()) {
                block.put(record.array, record.from, length);
            } else {
                flush();
                out.write(record.array, record.from, length);
            }
            records++;
            bytes += length + 1;
        }

        private void flush() throws IOException {
            out.write(block.array(), 0, block.position());
            block.clear();
        }

        boolean isFull() {
            return bytes >= TARGET_BYTES;
        }

        /**
         * Completes the chunk. {@code unit} is the word for a record's position in messages, such as "line". Messages
         * about a chunk with no records cite {@code lastLine}.
         */
        SpooledChunk finish(Path file, String unit, RecordFormat format, long lastLine) throws IOException {
            flush();
            out.close();
            isFinished = true;
            return new SpooledChunk(file, unit, format, spool, records, lastLine);
        }

        @Override
        public void close() throws IOException {
            if (!isFinished) {
                PrivateFiles.delete(spool);
                out.close();
            }
        }
    }

    private final class Reader implements Closeable {
        private final InputStream in = Files.newInputStream(spool);
        private ByteBuffer block = ByteBuffer.allocate(BLOCK_BYTES).limit(0);
        private long remaining = records;

        long line;

        Reader() throws IOException {}

        /** Returns null after the last record. */
        @Nullable
        RecordBytes next() throws IOException {
            if (remaining == 0) {
                return null;
            }
            remaining--;
            require(HEADER_BYTES);
            int length = block.getInt();
            line = block.getLong();
            require(length);
            int from = block.position();
            block.position(from + length);
            return new RecordBytes(block.array(), from, from + length);
        }

        private void require(int count) throws IOException {
            if (block.remaining() < count) {
                block = count > block.capacity() ? ByteBuffer.allocate(count).put(block) : block.compact();
                block.limit(block.position() + in.readNBytes(block.array(), block.position(), block.remaining()))
                        .rewind();
            }
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }

    private SpooledChunk(Path file, String unit, RecordFormat format, Path spool, long records, long lastLine) {
        this.file = file;
        this.unit = unit;
        this.format = format;
        this.spool = spool;
        this.records = records;
        this.lastLine = lastLine;
    }

    @Override
    public Path file() {
        return file;
    }

    @Override
    public int expectedColumns() {
        return format.columnCount();
    }

    @Override
    public long maxRows() {
        return records;
    }

    @Override
    public @Nullable RawBatch next(Consumer<Reject> rejects) throws IOException {
        boolean isFirst = reader == null;
        if (reader == null || buffer == null) {
            reader = new Reader();
            buffer = format.newBuffer();
        } else if (reader.remaining == 0) {
            return null;
        }
        int columnsBefore = buffer.columnCount();
        long[] lines = fill(reader, buffer, rejects);
        if (!isFirst && !hasAllColumns && buffer.columnCount() > columnsBefore) {
            findAllColumns(buffer, reader.remaining);
        }
        RecordBuffer.Batch batch = buffer.take();
        return new RawBatch(
                batch.columns().stream()
                        .map(column -> column.declaredAs(
                                format.known().typeOf(SqlNames.foldCase(column.name()), column.declared())))
                        .toList(),
                lines.length,
                row -> row < lines.length ? lines[row] : lastLine,
                batch.lines()::text,
                this::locationOf,
                format.timeColumn());
    }

    /** Fills {@code rows} from {@code records}, and returns the line number of each row. */
    private static long[] fill(Reader records, RecordBuffer rows, Consumer<Reject> rejects) throws IOException {
        LongStream.Builder lines = LongStream.builder();
        for (RecordBytes record; !rows.isFull() && (record = records.next()) != null; ) {
            try {
                rows.add(record);
                lines.add(records.line);
            } catch (BadRecord unreadable) {

                rejects.accept(Reject.ofLine(
                        records.line,
                        unreadable.getMessage(),
                        unreadable.getMessage().contains("UTF-8") ? "Save the file as UTF-8." : "",
                        record.text(4 * RejectLog.MAX_TEXT_CHARACTERS)));
            }
        }
        return lines.build().toArray();
    }

    /**
     * Scans the rest of the chunk once to find all its columns. Each new column starts a new segment, so a log in which
     * new keys keep appearing would otherwise produce many small segments.
     */
    private void findAllColumns(RecordBuffer rows, long unread) throws IOException {
        hasAllColumns = true;
        try (Reader ahead = new Reader()) {
            for (RecordBytes record = ahead.next(); record != null; record = ahead.next()) {
                if (ahead.remaining < unread) {
                    var unused = rows.tryRecord(record);
                }
            }
        }
    }

    @Override
    public String locationOf(long line) {
        return file + ", " + unit + " " + line;
    }

    @Override
    public void close() throws IOException {
        PrivateFiles.delete(spool);
        if (reader != null) {
            reader.close();
        }
    }
}
