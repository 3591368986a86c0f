package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.connector.files.column.TypeInference;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a dataset's files, which reads what has changed since the previous pass. The previous pass's results
 * are not modified.
 */
final class RefreshPass {
    /** If the files or their types are still changing after this many rounds, the next pass tries again. */
    private static final int MAX_ATTEMPTS = 8;

    private final Lister lister;
    private final Importer importer;
    private final Duration settleTime;
    private final DoubleConsumer progress;
    private boolean changedDuringRead;

    interface Lister {
        /**
         * Lists the dataset's files. Unless {@code mustBeFresh} is set, the result may be a recent listing that was
         * made for another dataset of the same path.
         */
        List<DataPath.ListedFile> list(boolean mustBeFresh) throws IOException;
    }

    /** The result of a pass. {@code inference} is computed from exactly these files. */
    record Outcome(List<ImportedFile> files, DuplicateFiles duplicates, TypeInference inference) {}

    RefreshPass(Lister lister, Importer importer, Duration settleTime, DoubleConsumer progress) {
        this.lister = lister;
        this.importer = importer;
        this.settleTime = settleTime;
        this.progress = progress;
    }

    /**
     * Reads the files until they are consistent, or returns empty if they keep changing. A folder cannot be read
     * atomically, and rows that left one file may have moved to another since the listing. The pass therefore ends only
     * after a round in which no file lost rows.
     */
    Optional<Outcome> run(List<DataPath.ListedFile> firstListing, List<ImportedFile> before)
            throws IOException, InterruptedException {
        List<ImportedFile> files = before;
        List<DataPath.ListedFile> listing = firstListing;
        importer.inference = inferenceOf(before);
        for (int attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
            changedDuringRead = false;
            DuplicateFiles duplicates = DuplicateFiles.NONE;
            try {
                files = read(listing, files);
                duplicates = DuplicateFiles.find(files);
            } catch (NoSuchFileException moved) {
                importer.awaitPendingAtMost(0);
                changedDuringRead = true;
            }
            List<DataPath.ListedFile> since = listing;
            listing = lister.list(true);
            changedDuringRead |= !allFilesStillListed(since, listing);
            TypeInference inference = inferenceOf(files).finish();
            importer.inference = inference;
            if (!changedDuringRead
                    && files.stream()
                            .noneMatch(file ->
                                    file.isOutdated(inference, file.listed().path()))) {
                return Optional.of(new Outcome(files, duplicates, inference));
            }
        }
        return Optional.empty();
    }

    private TypeInference inferenceOf(List<ImportedFile> files) {
        TypeInference inference = new TypeInference(importer.options);
        files.stream().flatMap(ImportedFile::segments).forEach(segment -> segment.addTo(inference));
        return inference;
    }

    /**
     * Returns the parts of an earlier process's import that still match the files, so that the next pass produces the
     * same result as a fresh import.
     */
    static List<ImportedFile> restore(List<DataPath.ListedFile> listing, List<ImportedFile> cached) {
        Map<Object, ImportedFile> known = index(listing, cached);
        List<ImportedFile> files = new ArrayList<>();
        for (DataPath.ListedFile listed : listing) {
            ImportedFile old = take(known, listed);
            if (old != null) {
                files.add(FileUpdate.restore(old, listed));
            }
        }
        return files;
    }

    /**
     * Indexes the imports by file key, or by path if the key is not in the listing. A file that is saved under a
     * temporary name and then renamed has a new key, so it is matched by path to the file that it replaced.
     */
    private static Map<Object, ImportedFile> index(List<DataPath.ListedFile> listing, List<ImportedFile> files) {
        Set<String> keys = listing.stream().map(DataPath.ListedFile::key).collect(Collectors.toSet());
        Map<Object, ImportedFile> known = new HashMap<>();
        files.forEach(file -> known.put(
                keys.contains(file.listed().key())
                        ? file.listed().key()
                        : file.listed().path(),
                file));
        return known;
    }

    private static @Nullable ImportedFile take(Map<Object, ImportedFile> known, DataPath.ListedFile listed) {
        return known.remove(known.containsKey(listed.key()) ? listed.key() : listed.path());
    }

    private List<ImportedFile> read(List<DataPath.ListedFile> listing, List<ImportedFile> before)
            throws IOException, InterruptedException {
        Map<Object, ImportedFile> known = index(listing, before);
        double total = listing.stream().mapToLong(DataPath.ListedFile::size).sum();
        long done = 0;
        List<ImportedFile> files = new ArrayList<>();
        for (DataPath.ListedFile listed : listing) {
            ImportedFile old = take(known, listed);
            long start = done;
            if (old != null
                    && listed.isUnchangedSince(old.listed())
                    && !old.needsUpdate()
                    && !old.isOutdated(importer.inference, listed.path())) {
                files.add(old.with(listed, old.deferred(), old.unchecked()));
            } else {
                FileUpdate update =
                        new FileUpdate(requireNonNullElse(old, ImportedFile.unread(listed, null)), listed, importer);
                files.add(update.run(position -> progress.accept((start + position) / total), settleTime));
                changedDuringRead |= update.lostRows();
            }
            done += listed.size();
        }
        importer.awaitPendingAtMost(0);
        changedDuringRead |= !known.isEmpty();
        return files;
    }

    private static boolean allFilesStillListed(List<DataPath.ListedFile> before, List<DataPath.ListedFile> now) {
        Map<Path, DataPath.ListedFile> byPath =
                now.stream().collect(Collectors.toMap(DataPath.ListedFile::path, listed -> listed));
        return before.stream().allMatch(old -> {
            DataPath.ListedFile listed = byPath.get(old.path());
            return listed != null && listed.key().equals(old.key()) && listed.size() >= old.size();
        });
    }
}
