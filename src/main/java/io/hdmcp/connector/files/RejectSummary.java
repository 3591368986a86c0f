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

/** Totals the rejects of a dataset's files, and refuses a file that has too many. */
final class RejectSummary {
    /**
     * Up to this many bad lines in a file are judged against the whole dataset, because a log that has just been
     * rotated is too short to judge by itself.
     */
    private static final int FEW_LINES = 10;

    private RejectSummary() {}

    /**
     * Throws if a file has too many bad lines. A file may have one bad line plus 1% of its lines, or {@link #FEW_LINES}
     * if the dataset as a whole is within that limit. None is tolerated if at least half of the dataset's lines are
     * bad.
     */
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
                                "%s. In all, %,d of the file's %,d records cannot be read, and hd-mcp skips at most about 1%%. %s",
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
     * Counts the lines that were rejected whole, with the time range to which they may belong. Such a line has no time,
     * and logs are not always in order, so the range covers the whole file. A line before the first row may be from any
     * earlier time, and a line after the last row may be as late as the file's last write.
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
