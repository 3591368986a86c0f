package io.hdmcp.local.files;

import com.github.luben.zstd.ZstdIOException;
import io.hdmcp.failure.Failure;
import io.hdmcp.failure.SetupException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.zip.CRC32C;
import java.util.zip.ZipException;

/** Brings what was read of one file up to date with the file. It is known by its content, whatever it is now named. */
final class FileUpdate {
    /** How long a compressed or Parquet file may lack its end before it counts as damaged. */
    static final Duration WRITING = Duration.ofSeconds(5);

    /** Of a file that has grown, so much of its end is checked, and its first part. */
    private static final long CHECKED_BYTES = 4 << 20;

    /** Small parts at a growing file's end are read again as one, up to this size, so that they stay few. */
    private static final long MERGED_BYTES = 2 << 20;

    private final LogFile before;
    private final DataPath.Found found;
    private final Importer importer;
    private boolean lostRows;

    FileUpdate(LogFile before, DataPath.Found found, Importer importer) {
        this.before = before;
        this.found = found;
        this.importer = importer;
    }

    /** Whether the file no longer has all that it had. */
    boolean lostRows() {
        return lostRows;
    }

    LogFile run(LongConsumer progress, Duration patience) throws IOException, InterruptedException {
        try (Content content = new Content(found.path())) {
            if (found.changedWithin(WRITING) && !content.isComplete()) {
                return before.at(
                        found,
                        new LogFile.Rest(
                                found.path().getFileName()
                                        + " is still being written, so what is new in it is left out.",
                                WRITING));
            }
            if (content.isParquet()) {
                return readParquet(progress);
            }
            List<LogFile.Part> held = held(content);
            lostRows = held.size() < before.parts().size();
            boolean hasGrown = !lostRows
                    && !held.isEmpty()
                    && found.size() > before.found().size();
            return new TextReader(
                            content,
                            found,
                            importer,
                            progress,
                            !lostRows && (before.isAppendedTo() || hasGrown),
                            patience)
                    .read(before, withoutLooseEnd(held), lostRows ? new HashMap<>() : before.checksums());
        } catch (EOFException | ZipException | ZstdIOException damaged) {
            throw new SetupException(found.path() + ": its compressed data is damaged or cut short ("
                    + damaged.getMessage() + "). Copy it again, or remove it.");
        }
    }

    private List<LogFile.Part> held(Content content) throws IOException {
        List<LogFile.Part> parts = before.parts();
        if (parts.isEmpty()
                || before.format().equals(Parquet.NAME)
                || (found.isUnchangedSince(before.found()) && before.rest() == null)) {
            return before.format().equals(Parquet.NAME) ? List.of() : parts;
        }
        boolean skipsMiddle = found.size() > before.found().size()
                && found.key().equals(before.found().key())
                && !content.isCompressed();
        try (InputStream whole = content.from(0)) {
            for (int i = 0; i < parts.size(); i++) {
                LogFile.Part part = parts.get(i);
                boolean isChecked = i == 0 || !skipsMiddle || part.to().offset() > before.length() - CHECKED_BYTES;
                if (isChecked
                        && part.checksum()
                                != Content.checksum(
                                        skipsMiddle ? content.from(part.from().offset()) : whole,
                                        part.bytes(),
                                        new CRC32C())) {
                    // What was not checked may have changed too.
                    return skipsMiddle ? List.of() : parts.subList(0, i);
                }
            }
        }
        return parts;
    }

    private List<LogFile.Part> withoutLooseEnd(List<LogFile.Part> parts) {
        int count = parts.size();
        for (long again = found.size() - before.found().size(); count > 0; count--) {
            LogFile.Part last = parts.get(count - 1);
            if (!last.isOpen() && (last.bytes() > again || again + last.bytes() > MERGED_BYTES)) {
                break;
            }
            again += last.bytes();
        }
        return parts.subList(0, count);
    }

    private LogFile readParquet(LongConsumer progress) throws IOException, InterruptedException {
        lostRows = !found.isUnchangedSince(before.found());
        List<Piece> pieces;
        try (Connection duckdb = importer.scratch.connect()) {
            pieces = Parquet.pieces(duckdb, found.path(), importer.options);
        } catch (SQLException unreadable) {
            throw new SetupException(found.path() + ": it cannot be read as Parquet: "
                    + Failure.quote(String.valueOf(unreadable.getMessage())) + ".");
        }
        List<LogFile.Part> parts = new ArrayList<>();
        for (Piece piece : pieces) {
            parts.add(new LogFile.Part(
                    Lines.Mark.START, new Lines.Mark(found.size(), 0), 0, false, importer.submit(() -> piece)));
            progress.accept(found.size() * parts.size() / pieces.size());
        }
        return new LogFile(found, Parquet.NAME, parts, Long.hashCode(found.size()), false, null, new HashMap<>());
    }
}
