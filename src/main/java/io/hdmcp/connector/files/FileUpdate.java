package io.hdmcp.connector.files;

import com.github.luben.zstd.ZstdIOException;
import io.hdmcp.connector.files.column.FileChunk;
import io.hdmcp.connector.files.format.InputFile;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.ParquetFormat;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.io.EOFException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.zip.CRC32C;
import java.util.zip.ZipException;

/** Brings what was imported from one file up to date with the file. It is known by its content, whatever it is now named. */
final class FileUpdate {
    /** How long a compressed or Parquet file may lack its end before it counts as damaged. */
    static final Duration MAX_WRITE_PAUSE = Duration.ofSeconds(5);

    private final ImportedFile before;
    private final DataPath.ListedFile listed;
    private final Importer importer;
    private boolean lostRows;

    FileUpdate(ImportedFile before, DataPath.ListedFile listed, Importer importer) {
        this.before = before;
        this.listed = listed;
        this.importer = importer;
    }

    /** Returns what is left of a cached import, marked so that the next pass reads the rest of the file. */
    static ImportedFile restore(ImportedFile cached, DataPath.ListedFile listed) {
        // Without a change time, only the content can show an edit.
        ImportedFile before = listed.changedNanos() != 0
                ? cached
                : cached.with(
                        cached.listed(), cached.deferred(), cached.unchecked().withEverything());
        if (listed.isUnchangedSince(before.listed()) && before.unchecked().bytes() == 0 && before.deferred() == null) {
            return before.with(listed, null, before.unchecked());
        }
        ImportedFile.Deferred rest = new ImportedFile.Deferred("", 0L);
        try (InputFile content = new InputFile(listed.path())) {
            ContentCheck check = ContentCheck.of(before, listed, content, Long.MAX_VALUE);
            List<ImportedFile.Part> kept = check.unchanged().stream()
                    .takeWhile(part -> !part.lacksLineBreak())
                    .toList();
            return new ImportedFile(
                    listed,
                    before.format(),
                    kept,
                    before.firstRecordHash(),
                    false,
                    rest,
                    check.backlog(),
                    new HashMap<>());
        } catch (IOException unreadable) {
            // The pass meets the same fault, and reports it.
            return ImportedFile.unread(listed, rest);
        }
    }

    /** Whether the file no longer has all that it had. */
    boolean lostRows() {
        return lostRows;
    }

    ImportedFile run(LongConsumer progress, Duration settleTime) throws IOException, InterruptedException {
        try (InputFile content = new InputFile(listed.path())) {
            if (listed.changedWithin(MAX_WRITE_PAUSE) && !content.isComplete()) {
                return before.with(
                        listed,
                        new ImportedFile.Deferred(
                                listed.path().getFileName()
                                        + " is still being written, so what is new in it is left out.",
                                MAX_WRITE_PAUSE.toMillis()),
                        before.unchecked().withEverything());
            }
            ContentCheck check = ContentCheck.of(before, listed, content, ContentCheck.BYTES_PER_PASS);
            List<ImportedFile.Part> unchanged = check.unchanged();
            lostRows = unchanged.size() < before.parts().size();
            ImportedFile after;
            if (content.isParquet()) {
                boolean isCurrent = before.isParquet()
                        && !lostRows
                        && !unchanged.isEmpty()
                        && !before.isOutdated(importer.inference);
                after = isCurrent ? before.with(listed, null, check.backlog()) : readParquet(content, progress);
            } else {
                boolean hasGrown =
                        !unchanged.isEmpty() && listed.size() > before.listed().size();
                after = new TextFileReader(
                                content,
                                listed,
                                importer,
                                progress,
                                !lostRows && (before.isAppendedTo() || hasGrown),
                                settleTime)
                        .read(before, withoutPartsToMerge(unchanged), lostRows ? new HashMap<>() : before.checksums());
            }
            return after.with(listed, after.deferred(), check.backlog());
        } catch (EOFException | ZipException | ZstdIOException damaged) {
            throw new SetupException(listed.path() + ": its compressed data is damaged or cut short ("
                    + damaged.getMessage() + "). Copy it again, or remove it.");
        }
    }

    /**
     * Leaves out the last parts, to be imported again as one with what is new. While a log grows, a part is merged
     * only with at least as many bytes as it has, so a row is imported a few times and the parts stay few.
     */
    private List<ImportedFile.Part> withoutPartsToMerge(List<ImportedFile.Part> parts) {
        boolean mergesAll = !lostRows && before.hasSmallLastParts() && ImportedFile.isAtRest(listed);
        long mergedBytes = mergesAll ? 0 : listed.size() - before.length();
        int count = parts.size();
        for (; count > 0; count--) {
            ImportedFile.Part last = parts.get(count - 1);
            boolean isMerged = (mergesAll || last.bytes() <= mergedBytes)
                    && mergedBytes + last.bytes() <= TextFileReader.CHUNK_BYTES;
            if (!isMerged && !last.lacksLineBreak()) {
                break;
            }
            mergedBytes += last.bytes();
        }
        return parts.subList(0, count);
    }

    private ImportedFile readParquet(InputFile content, LongConsumer progress)
            throws IOException, InterruptedException {
        long checksum = InputFile.checksum(content.openAt(0), listed.size(), new CRC32C());
        List<FileChunk> chunks;
        try (Connection duckdb = importer.context.connect()) {
            chunks = ParquetFormat.chunks(duckdb, listed.path(), importer.options);
        } catch (SQLException unreadable) {
            throw new SetupException(listed.path() + ": it cannot be read as Parquet: "
                    + Failure.quote(String.valueOf(unreadable.getMessage())) + ".");
        }
        LineReader.Position end = new LineReader.Position(listed.size(), 0);
        List<ImportedFile.Part> parts = new ArrayList<>();
        for (FileChunk chunk : chunks) {
            boolean isFirst = parts.isEmpty();
            parts.add(new ImportedFile.Part(
                    isFirst ? LineReader.Position.START : end,
                    end,
                    isFirst ? checksum : 0,
                    false,
                    importer.submit(() -> chunk)));
            progress.accept(listed.size() * parts.size() / chunks.size());
        }
        return new ImportedFile(
                listed,
                ParquetFormat.NAME,
                parts,
                Long.hashCode(checksum),
                false,
                null,
                ContentCheck.Backlog.NONE,
                new HashMap<>());
    }
}
