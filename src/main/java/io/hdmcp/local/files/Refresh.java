package io.hdmcp.local.files;

import static java.util.Objects.requireNonNullElse;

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

/** One pass over a dataset's files, which reads what has changed since the last. It leaves that one's results as they are. */
final class Refresh {
    /** After so many tries at files that keep being replaced, it is left to the next pass. */
    private static final int MAX_UNSTEADY_ROUNDS = 5;

    private final DataPath data;
    private final Importer importer;
    private final Duration patience;
    private final DoubleConsumer progress;
    private boolean isUnsteady;

    /** @param copies as {@link Copies#among} gives them */
    record Outcome(List<LogFile> files, Map<Path, Path> copies, Kinds kinds) {}

    Refresh(DataPath data, Importer importer, Duration patience, DoubleConsumer progress) {
        this.data = data;
        this.importer = importer;
        this.patience = patience;
        this.progress = progress;
    }

    /**
     * A folder cannot be read at one instant. Rows that leave one file may have gone to another since it was listed, so
     * the pass ends only with a round in which no file lost any. Nothing if there is no such round.
     */
    Optional<Outcome> run(List<LogFile> before) throws IOException, InterruptedException {
        List<LogFile> files = before;
        List<DataPath.Found> listed = data.list();
        for (int unsteady = 0; unsteady < MAX_UNSTEADY_ROUNDS; unsteady += isUnsteady ? 1 : 0) {
            isUnsteady = false;
            Map<Path, Path> copies = Map.of();
            try {
                files = read(listed, files);
                copies = Copies.among(files);
            } catch (NoSuchFileException moved) {
                isUnsteady = true;
            }
            List<DataPath.Found> since = listed;
            listed = data.list();
            isUnsteady |= !areStillThere(since, listed);
            if (!isUnsteady && files.stream().noneMatch(file -> file.isOutdated(importer.kinds))) {
                return Optional.of(new Outcome(files, copies, importer.kinds));
            }
        }
        return Optional.empty();
    }

    private List<LogFile> read(List<DataPath.Found> listed, List<LogFile> before)
            throws IOException, InterruptedException {
        Set<Object> keys = listed.stream().map(DataPath.Found::key).collect(Collectors.toSet());
        Map<Object, LogFile> known = new HashMap<>();
        // A file that is saved under another name and then renamed takes over from the one that it replaces.
        before.forEach(file -> known.put(
                keys.contains(file.found().key())
                        ? file.found().key()
                        : file.found().path(),
                file));
        double total = listed.stream().mapToLong(DataPath.Found::size).sum();
        long done = 0;
        List<LogFile> files = new ArrayList<>();
        for (DataPath.Found found : listed) {
            LogFile old = known.remove(known.containsKey(found.key()) ? found.key() : found.path());
            long start = done;
            if (old != null
                    && found.isUnchangedSince(old.found())
                    && !old.hasSettled()
                    && !old.isOutdated(importer.kinds)) {
                files.add(old.at(found, old.rest()));
            } else {
                FileUpdate update = new FileUpdate(requireNonNullElse(old, LogFile.unread(found)), found, importer);
                files.add(update.run(position -> progress.accept((start + position) / total), patience));
                isUnsteady |= update.lostRows();
            }
            done += found.size();
        }
        importer.awaitAllBut(0);
        isUnsteady |= !known.isEmpty();
        return files;
    }

    private static boolean areStillThere(List<DataPath.Found> before, List<DataPath.Found> now) {
        Map<Path, DataPath.Found> byPath = now.stream().collect(Collectors.toMap(DataPath.Found::path, found -> found));
        return before.stream().allMatch(old -> {
            DataPath.Found found = byPath.get(old.path());
            return found != null && found.key().equals(old.key()) && found.size() >= old.size();
        });
    }
}
