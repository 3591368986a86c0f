package io.hdmcp.localhd.files;

import io.hdmcp.localhd.files.column.TypeInference;
import io.hdmcp.localhd.files.format.JsonLinesFormat;
import io.hdmcp.localhd.files.format.LineReader;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One of the user's files, as far as it has been read.
 *
 * @param format what it was understood as, in words
 * @param firstRecordHash the same for files that may be copies of each other
 * @param isAppendedTo whether it has been seen to grow or to end with a line break, so that a last line without one is unfinished
 * @param checksums of its content up to some offsets, as {@link DuplicateFiles} needs them. They hold while the file only grows
 */
record ImportedFile(
        DataPath.ListedFile listed,
        String format,
        List<Part> parts,
        int firstRecordHash,
        boolean isAppendedTo,
        @Nullable Deferred deferred,
        Map<Long, Long> checksums) {
    /**
     * A stretch of the file, and what came of it. A Parquet file's all span the whole.
     *
     * @param lacksLineBreak whether its last line has no line break
     */
    record Part(
            LineReader.Position from,
            LineReader.Position to,
            long checksum,
            boolean lacksLineBreak,
            Future<List<Segment>> imported) {
        long bytes() {
            return to.offset() - from.offset();
        }

        /** Once the importer has finished. */
        List<Segment> segments() {
            try {
                return imported.get();
            } catch (InterruptedException | ExecutionException unfinished) {
                throw new IllegalStateException(unfinished);
            }
        }

        boolean isOutdated(TypeInference candidateTypes) {
            return segments().stream().anyMatch(segment -> segment.isOutdated(candidateTypes));
        }
    }

    /**
     * What has been left for later.
     *
     * @param settleTime how long the file must stay as it is for that to be read; null if it must change
     */
    record Deferred(String note, @Nullable Duration settleTime) {}

    static ImportedFile unread(DataPath.ListedFile listed) {
        return new ImportedFile(listed, "", List.of(), 0, false, null, new HashMap<>());
    }

    ImportedFile withListing(DataPath.ListedFile now, @Nullable Deferred left) {
        return new ImportedFile(now, format, parts, firstRecordHash, isAppendedTo, left, checksums);
    }

    Stream<Segment> segments() {
        return parts.stream().flatMap(part -> part.segments().stream());
    }

    long length() {
        return parts.isEmpty() ? 0 : parts.get(parts.size() - 1).to().offset();
    }

    Optional<String> note() {
        boolean mayBeCut = !parts.isEmpty()
                && parts.get(parts.size() - 1).lacksLineBreak()
                && !format.equals(JsonLinesFormat.NAME);
        return Optional.ofNullable(
                deferred != null
                        ? deferred.note()
                        : mayBeCut
                                ? "The last line of " + listed.path().getFileName()
                                        + " has no line break. It is counted, but if it is still being written, its last value may be cut."
                                : null);
    }

    boolean isSettling() {
        return deferred != null && deferred.settleTime() != null;
    }

    boolean hasSettled() {
        return deferred != null && deferred.settleTime() != null && !listed.changedWithin(deferred.settleTime());
    }

    boolean isOutdated(TypeInference candidateTypes) {
        return parts.stream().anyMatch(part -> part.isOutdated(candidateTypes));
    }
}
