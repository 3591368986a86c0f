package io.hdmcp.localhd.files;

import com.github.luben.zstd.ZstdIOException;
import io.hdmcp.localhd.files.column.FileChunk;
import io.hdmcp.localhd.files.format.InputFile;
import io.hdmcp.localhd.files.format.LineReader;
import io.hdmcp.localhd.files.format.ParquetFormat;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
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
    static final Duration MAX_WRITE_PAUSE = Duration.ofSeconds(5);

    /** Of a file that has grown, so much of its end is checked, and its first part. */
    private static final long VERIFIED_TAIL_BYTES = 4 << 20;

    /** Small parts at a growing file's end are read again as one, up to this size, so that they stay few. */
    private static final long MAX_MERGED_BYTES = 2 << 20;

    private final ImportedFile before;
    private final DataPath.ListedFile listed;
    private final Importer importer;
    private boolean lostRows;

    FileUpdate(ImportedFile before, DataPath.ListedFile listed, Importer importer) {
        this.before = before;
        this.listed = listed;
        this.importer = importer;
    }

    /** Whether the file no longer has all that it had. */
    boolean lostRows() {
        return lostRows;
    }

    ImportedFile run(LongConsumer progress, Duration timeout) throws IOException, InterruptedException {
        try (InputFile content = new InputFile(listed.path())) {
            if (listed.changedWithin(MAX_WRITE_PAUSE) && !content.isComplete()) {
                return before.withListing(
                        listed,
                        new ImportedFile.Deferred(
                                listed.path().getFileName()
                                        + " is still being written, so what is new in it is left out.",
                                MAX_WRITE_PAUSE));
            }
            if (content.isParquet()) {
                return readParquet(progress);
            }
            List<ImportedFile.Part> unchanged = unchangedParts(content);
            lostRows = unchanged.size() < before.parts().size();
            boolean hasGrown = !lostRows
                    && !unchanged.isEmpty()
                    && listed.size() > before.listed().size();
            return new TextFileReader(
                            content,
                            listed,
                            importer,
                            progress,
                            !lostRows && (before.isAppendedTo() || hasGrown),
                            timeout)
                    .read(before, withoutPartsToReread(unchanged), lostRows ? new HashMap<>() : before.checksums());
        } catch (EOFException | ZipException | ZstdIOException damaged) {
            throw new SetupException(listed.path() + ": its compressed data is damaged or cut short ("
                    + damaged.getMessage() + "). Copy it again, or remove it.");
        }
    }

    private List<ImportedFile.Part> unchangedParts(InputFile content) throws IOException {
        List<ImportedFile.Part> parts = before.parts();
        if (parts.isEmpty()
                || before.format().equals(ParquetFormat.NAME)
                || (listed.isUnchangedSince(before.listed()) && before.deferred() == null)) {
            return before.format().equals(ParquetFormat.NAME) ? List.of() : parts;
        }
        boolean skipsMiddle = listed.size() > before.listed().size()
                && listed.key().equals(before.listed().key())
                && !content.isCompressed();
        try (InputStream whole = content.openAt(0)) {
            for (int i = 0; i < parts.size(); i++) {
                ImportedFile.Part part = parts.get(i);
                boolean isChecked =
                        i == 0 || !skipsMiddle || part.to().offset() > before.length() - VERIFIED_TAIL_BYTES;
                if (isChecked
                        && part.checksum()
                                != InputFile.checksum(
                                        skipsMiddle ? content.openAt(part.from().offset()) : whole,
                                        part.bytes(),
                                        new CRC32C())) {
                    // What was not checked may have changed too.
                    return skipsMiddle ? List.of() : parts.subList(0, i);
                }
            }
        }
        return parts;
    }

    private List<ImportedFile.Part> withoutPartsToReread(List<ImportedFile.Part> parts) {
        int count = parts.size();
        for (long rereadBytes = listed.size() - before.listed().size(); count > 0; count--) {
            ImportedFile.Part last = parts.get(count - 1);
            if (!last.lacksLineBreak()
                    && (last.bytes() > rereadBytes || rereadBytes + last.bytes() > MAX_MERGED_BYTES)) {
                break;
            }
            rereadBytes += last.bytes();
        }
        return parts.subList(0, count);
    }

    private ImportedFile readParquet(LongConsumer progress) throws IOException, InterruptedException {
        lostRows = !listed.isUnchangedSince(before.listed());
        List<FileChunk> chunks;
        try (Connection duckdb = importer.scratch.connect()) {
            chunks = ParquetFormat.chunks(duckdb, listed.path(), importer.options);
        } catch (SQLException unreadable) {
            throw new SetupException(listed.path() + ": it cannot be read as Parquet: "
                    + Failure.quote(String.valueOf(unreadable.getMessage())) + ".");
        }
        List<ImportedFile.Part> parts = new ArrayList<>();
        for (FileChunk chunk : chunks) {
            parts.add(new ImportedFile.Part(
                    LineReader.Position.START,
                    new LineReader.Position(listed.size(), 0),
                    0,
                    false,
                    importer.submit(() -> chunk)));
            progress.accept(listed.size() * parts.size() / chunks.size());
        }
        return new ImportedFile(
                listed, ParquetFormat.NAME, parts, Long.hashCode(listed.size()), false, null, new HashMap<>());
    }
}
