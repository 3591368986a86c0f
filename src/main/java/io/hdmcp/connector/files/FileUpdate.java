package io.hdmcp.connector.files;

import com.github.luben.zstd.ZstdIOException;
import io.hdmcp.connector.files.format.DamagedFileException;
import io.hdmcp.connector.files.format.InputFile;
import io.hdmcp.connector.files.known.Formats;
import io.hdmcp.model.error.SetupException;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.zip.ZipException;

/** Brings the import of one file up to date. Changes are detected by content, so a renamed file keeps its import. */
final class FileUpdate {
    /** How long a compressed file, or a file that is read whole, may stay incomplete before it counts as damaged. */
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

    /** Returns the part of a cached import that still matches the file, marked so that the next pass reads the rest. */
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
            // The next refresh pass will hit the same error and report it.
            return ImportedFile.unread(listed, rest);
        }
    }

    /** Whether some previously imported content has been changed or removed from the file. */
    boolean lostRows() {
        return lostRows;
    }

    ImportedFile run(LongConsumer progress, Duration settleTime) throws IOException, InterruptedException {
        Optional<String> unfinished = Formats.unfinishedNote(listed.path());
        if (unfinished.isPresent()) {
            return ImportedFile.unread(listed, new ImportedFile.Deferred(unfinished.get(), null));
        }
        boolean mayBeWritten = listed.changedWithin(MAX_WRITE_PAUSE);
        try (InputFile content = new InputFile(listed.path())) {
            if (mayBeWritten && !content.isComplete()) {
                return deferred();
            }
            ContentCheck check = ContentCheck.of(before, listed, content, ContentCheck.BYTES_PER_PASS);
            List<ImportedFile.Part> unchanged = check.unchanged();
            lostRows = unchanged.size() < before.parts().size();
            if (before.format().isReadWhole()
                    && !lostRows
                    && !unchanged.isEmpty()
                    && !before.isOutdated(importer.inference, listed.path())) {
                return before.with(listed, null, check.backlog());
            }
            ImportedFile after = new WholeFileReader(content, listed, importer, progress)
                    .read()
                    .orElse(null);
            if (after == null) {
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
        } catch (DamagedFileException damaged) {
            if (mayBeWritten) {
                lostRows = false;
                return deferred();
            }
            throw new SetupException(String.valueOf(damaged.getMessage()));
        } catch (EOFException | ZipException | ZstdIOException damaged) {
            throw new SetupException(listed.path() + ": its compressed data is damaged or cut short ("
                    + damaged.getMessage() + "). Copy it again, or remove it.");
        }
    }

    private ImportedFile deferred() {
        return before.with(
                listed,
                new ImportedFile.Deferred(
                        listed.path().getFileName() + " is still being written, so its new content is left out.",
                        MAX_WRITE_PAUSE.toMillis()),
                before.unchecked().withEverything());
    }

    /**
     * Drops the trailing parts that should be imported again as one chunk, together with the new data. While a log
     * grows, a part is merged only with at least as many bytes as it has itself. Each row is therefore imported only a
     * few times, and the number of parts stays small.
     */
    private List<ImportedFile.Part> withoutPartsToMerge(List<ImportedFile.Part> parts) {
        boolean mergesAll = !lostRows && before.hasSmallLastParts() && ImportedFile.isAtRest(listed);
        long mergedBytes = mergesAll ? 0 : listed.size() - before.length();
        int count = parts.size();
        for (; count > 0; count--) {
            ImportedFile.Part last = parts.get(count - 1);
            boolean isMerged = (mergesAll || last.bytes() <= mergedBytes)
                    && mergedBytes + last.bytes() <= SpooledChunk.TARGET_BYTES;
            if (!isMerged && !last.lacksLineBreak()) {
                break;
            }
            mergedBytes += last.bytes();
        }
        return parts.subList(0, count);
    }
}
