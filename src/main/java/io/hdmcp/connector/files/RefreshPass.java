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

/** One pass over a dataset's files, which reads what has changed since the last. It leaves that one's results as they are. */
final class RefreshPass {
    /** After so many rounds with files or types that keep changing, the rest is left to the next pass. */
    private static final int MAX_ATTEMPTS = 8;

    private final Lister lister;
    private final Importer importer;
    private final Duration settleTime;
    private final DoubleConsumer progress;
    private boolean changedDuringRead;

    interface Lister {
        /** Without {@code mustBeFresh}, it may give a listing that was made a moment ago for another dataset of the same path. */
        List<DataPath.ListedFile> list(boolean mustBeFresh) throws IOException;
    }

    /** {@code inference} is of exactly these files. */
    record Outcome(List<ImportedFile> files, DuplicateFiles duplicates, TypeInference inference) {}

    RefreshPass(Lister lister, Importer importer, Duration settleTime, DoubleConsumer progress) {
        this.lister = lister;
        this.importer = importer;
        this.settleTime = settleTime;
        this.progress = progress;
    }

    /**
     * A folder cannot be read at one instant. Rows that leave one file may have gone to another since it was listed, so
     * the pass ends only with a round in which no file lost any. Nothing if there is no such round.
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

    /** Keeps what the files still hold of an earlier process's import, so that the next pass gives what a first import would. */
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

    /** By key. A file that is saved under another name and then renamed takes over from the one that it replaces, by path. */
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
