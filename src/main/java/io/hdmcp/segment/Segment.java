package io.hdmcp.segment;

import static java.util.Objects.requireNonNull;

import io.hdmcp.model.TimeWindow;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.jspecify.annotations.Nullable;

/**
 * An immutable Parquet file of records. A pin is a counted reference: the creator holds the first pin, and the file is
 * deleted when the last pin is released. Thread-safe. The engine process receives a serialized copy of this object,
 * which it verifies but never pins.
 */
public final class Segment implements Serializable {
    private static final int READ_BYTES = 256 << 10;

    /** This is a File because a Path cannot be serialized. */
    private final File file;

    private final Summary summary;
    private final AtomicInteger pins = new AtomicInteger(1);
    /** The file's modification time when its content was last known to be right. */
    private volatile @Nullable Instant verifiedAt;

    private volatile boolean isDamaged;

    /**
     * What is known about a segment without opening it.
     *
     * @param textBytes the total length of the segment's text and list values, before compression
     * @param span covers the times of all rows; null if the rows are never filtered by a window
     */
    public record Summary(
            String fileName,
            long rows,
            long bytes,
            long checksum,
            long textBytes,
            @Nullable TimeWindow span) implements Serializable {}

    /** Wraps a file that an earlier process wrote. The file is verified on first use. */
    public Segment(Path path, Summary summary) {
        this.file = path.toFile();
        this.summary = summary;
    }

    static Segment justWritten(Path path, long rows, long textBytes, @Nullable TimeWindow span) throws IOException {
        Segment segment = new Segment(
                path,
                new Summary(path.getFileName().toString(), rows, Files.size(path), checksum(path), textBytes, span));
        segment.verifiedAt = Files.getLastModifiedTime(path).toInstant();
        return segment;
    }

    public Path path() {
        return file.toPath();
    }

    public Summary summary() {
        return summary;
    }

    public long rows() {
        return summary.rows();
    }

    public boolean overlaps(TimeWindow window) {
        return estimatedShareIn(window) > 0;
    }

    /**
     * Estimates the fraction of the rows that lie in the window, assuming that they are spread evenly over the span.
     */
    public double estimatedShareIn(TimeWindow window) {
        TimeWindow span = summary.span();
        if (span == null) {
            return 1;
        }
        long start = requireNonNull(span.start());
        return (double) window.overlapSeconds(start, span.end()) / (span.end() - start);
    }

    /** Adds a pin, or returns false if the file has already been deleted. */
    public boolean tryPin() {
        return pins.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    public void release() {
        if (pins.decrementAndGet() == 0) {
            PrivateFiles.delete(path());
        }
    }

    /**
     * Whether the file is intact. DuckDB does not check Parquet pages, so a changed byte would be read as a different
     * value. The checksum is computed once in each process, and again whenever the modification time changes.
     */
    public boolean verify() {
        try {
            BasicFileAttributes now = Files.readAttributes(path(), BasicFileAttributes.class);
            Instant modified = now.lastModifiedTime().toInstant();
            if (now.size() == summary.bytes()
                    && (modified.equals(verifiedAt) || checksum(path()) == summary.checksum())) {
                verifiedAt = modified;
            } else {
                isDamaged = true;
            }
        } catch (IOException unreadable) {
            isDamaged = true;
        }
        return !isDamaged;
    }

    /** Whether {@link #verify} has failed. */
    public boolean isDamaged() {
        return isDamaged;
    }

    private static long checksum(Path path) throws IOException {
        try (CheckedInputStream content = new CheckedInputStream(Files.newInputStream(path), new CRC32C())) {
            byte[] buffer = new byte[READ_BYTES];
            while (content.read(buffer) >= 0) {
                // CheckedInputStream updates the checksum on each read.
            }
            return content.getChecksum().getValue();
        }
    }
}
