package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.connector.files.column.InferredType;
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
    /** After so many tries at files that keep being replaced, it is left to the next pass. */
    private static final int MAX_ATTEMPTS = 5;

    private final DataPath data;
    private final Importer importer;
    private final Duration settleTime;
    private final DoubleConsumer progress;
    private boolean changedDuringRead;

    /** @param copies as {@link DuplicateFiles#find} gives them */
    record Outcome(List<ImportedFile> files, Map<Path, Path> copies, TypeInference inference) {}

    RefreshPass(DataPath data, Importer importer, Duration settleTime, DoubleConsumer progress) {
        this.data = data;
        this.importer = importer;
        this.settleTime = settleTime;
        this.progress = progress;
    }

    /**
     * A folder cannot be read at one instant. Rows that leave one file may have gone to another since it was listed, so
     * the pass ends only with a round in which no file lost any. Nothing if there is no such round.
     */
    Optional<Outcome> run(List<ImportedFile> before) throws IOException, InterruptedException {
        List<ImportedFile> files = before;
        List<DataPath.ListedFile> listing = data.list();
        for (int attempts = 0; attempts < MAX_ATTEMPTS; attempts += changedDuringRead ? 1 : 0) {
            changedDuringRead = false;
            Map<Path, Path> copies = Map.of();
            try {
                files = read(listing, files);
                copies = DuplicateFiles.find(files);
            } catch (NoSuchFileException moved) {
                changedDuringRead = true;
            }
            List<DataPath.ListedFile> since = listing;
            listing = data.list();
            changedDuringRead |= !allFilesStillListed(since, listing);
            if (!changedDuringRead && files.stream().noneMatch(file -> file.isOutdated(importer.inference))) {
                return Optional.of(new Outcome(files, copies, importer.inference));
            }
        }
        return Optional.empty();
    }

    /**
     * Keeps what the files still hold of an earlier process's import, so that the next pass gives what a first import
     * would. The types are inferred again, because the value that widened one may have gone.
     */
    static Outcome restore(List<DataPath.ListedFile> listing, List<ImportedFile> cached) {
        Map<Object, ImportedFile> known = index(listing, cached);
        List<ImportedFile> files = new ArrayList<>();
        for (DataPath.ListedFile listed : listing) {
            ImportedFile old = take(known, listed);
            if (old != null) {
                files.add(FileUpdate.restore(old, listed));
            }
        }
        return new Outcome(
                files,
                Map.of(),
                inferTypes(files.stream()
                        .flatMap(ImportedFile::segments)
                        .flatMap(segment -> segment.columns().stream())
                        .toList()));
    }

    private static TypeInference inferTypes(List<ImportedSegment.Column> columns) {
        TypeInference inference = new TypeInference();
        columns.forEach(
                column -> inference.widen(column.statistics().name(), column.candidateTypes(), column.ownType()));
        // A column whose segments have incompatible types is text. Deciding that here saves importing them again at
        // every start.
        for (ImportedSegment.Column column : columns) {
            String name = column.statistics().name();
            TypeInference.Evidence own = column.ownType();
            if (!own.inferredType().mayBeReadAs(inference.typeOf(name, column.candidateTypes()))) {
                inference.widen(
                        name,
                        column.candidateTypes(),
                        new TypeInference.Evidence(InferredType.TEXT, own.location(), own.value()));
            }
        }
        return inference;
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
                    && !old.isOutdated(importer.inference)) {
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
