package io.hdmcp.connector.files;

import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.files.column.Reject;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.SetupException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Adds up what could not be read of a dataset's files, and refuses a file of which that is too much. */
final class RejectSummary {
    /** A log that has just been rotated is too short to be judged by itself. */
    private static final int FEW_LINES = 10;

    private RejectSummary() {}

    /** One bad line is always tolerated, unless the dataset has no more good lines than bad. So are a few, if they are within 1% of the dataset. */
    static void check(List<ImportedFile> files) {
        long allBad = files.stream().mapToLong(RejectSummary::badLines).sum();
        long all = files.stream().mapToLong(RejectSummary::allLines).sum();
        for (ImportedFile file : files) {
            long bad = badLines(file);
            boolean isTolerated = bad <= Reject.maxTolerated(allLines(file))
                    || (bad <= FEW_LINES && allBad <= Reject.maxTolerated(all));
            if (bad > 0 && (!isTolerated || 2 * allBad >= all)) {
                ImportedRejects first = file.rejects().findFirst().orElseThrow();
                throw new SetupException(String.format(
                                Locale.ROOT,
                                "%s. In all, %,d of the file's %,d records cannot be read, and only about 1%% may be set aside. %s",
                                first.firstProblem(),
                                bad,
                                allLines(file),
                                first.advice())
                        .strip());
            }
        }
    }

    private static long badLines(ImportedFile file) {
        return file.rejects().mapToLong(ImportedRejects::lines).sum();
    }

    private static long allLines(ImportedFile file) {
        return file.segments().mapToLong(ImportedSegment::rows).sum()
                + file.rejects().mapToLong(ImportedRejects::wholeLines).sum();
    }

    static List<UnreadCount> unread(List<ImportedFile> files) {
        return files.stream()
                .flatMap(file -> Stream.concat(
                        file.rejects().flatMap(rejects -> rejects.dated().stream()), wholeLines(file).stream()))
                .toList();
    }

    /**
     * A line that gave no row has no time, and logs are not always in order, so it may belong anywhere in its file's times.
     * If it lies above the first row it may be earlier, and if it lies below the last it may be as late as the last write.
     */
    private static Optional<UnreadCount> wholeLines(ImportedFile file) {
        List<ImportedRejects> rejects =
                file.rejects().filter(some -> some.wholeLines() > 0).toList();
        if (rejects.isEmpty()) {
            return Optional.empty();
        }
        long count = rejects.stream().mapToLong(ImportedRejects::wholeLines).sum();
        List<ImportedSegment> rows =
                file.segments().filter(segment -> segment.rows() > 0).toList();
        TimeWindow span =
                FileSnapshot.spanOf(rows.stream().map(ImportedSegment::segment).toList());
        if (span == null) {
            return Optional.of(new UnreadCount(Long.MIN_VALUE, Long.MAX_VALUE, count));
        }
        boolean leads = rejects.get(0).firstWholeLine() <= rows.get(0).firstLine();
        boolean trails = rejects.get(rejects.size() - 1).lastWholeLine()
                >= rows.get(rows.size() - 1).lastLine();
        long lastWrite = TimeUnit.NANOSECONDS.toSeconds(file.listed().modifiedNanos()) + 1;
        return Optional.of(new UnreadCount(
                leads ? Long.MIN_VALUE : requireNonNull(span.start()),
                trails ? Math.max(span.end(), lastWrite) : span.end(),
                count));
    }
}
