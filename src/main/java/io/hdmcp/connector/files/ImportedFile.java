package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.connector.files.format.JsonLinesFormat;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.ParquetFormat;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One of the user's files, as far as it has been imported. The import cache stores it as JSON.
 *
 * @param format what it was understood as, in words
 * @param firstRecordHash the same for files that may be copies of each other
 * @param isAppendedTo whether it has been seen to grow or to end with a line break, so that a last line without one is unfinished
 * @param unchecked what has yet to be compared with the file since the file last changed
 * @param checksums of its content up to some offsets, as {@link DuplicateFiles} needs them. They hold while the file only grows
 */
record ImportedFile(
        DataPath.ListedFile listed,
        String format,
        List<Part> parts,
        int firstRecordHash,
        boolean isAppendedTo,
        @Nullable Deferred deferred,
        ContentCheck.Backlog unchecked,
        Map<Long, Long> checksums) {

    /** A log that has not grown for this long has its last small parts merged. */
    private static final Duration REST_TIME = Duration.ofMinutes(1);

    /**
     * A range of the file's bytes, and the segments made from it. In a Parquet file the first part spans all the bytes.
     *
     * @param lacksLineBreak whether its last line has no line break
     * @param segments filled in by the time that the {@link Importer} has finished
     */
    record Part(
            LineReader.Position from,
            LineReader.Position to,
            long checksum,
            boolean lacksLineBreak,
            List<ImportedSegment> segments) {
        long bytes() {
            return to.offset() - from.offset();
        }

        boolean isOutdated(TypeInference inference) {
            return segments.stream().anyMatch(segment -> segment.isOutdated(inference));
        }
    }

    /**
     * What has been left for later.
     *
     * @param settleMillis how long the file must stay as it is for that to be read; null if it must change
     */
    record Deferred(String note, @Nullable Long settleMillis) {}

    static ImportedFile unread(DataPath.ListedFile listed, @Nullable Deferred deferred) {
        return new ImportedFile(listed, "", List.of(), 0, false, deferred, ContentCheck.Backlog.NONE, new HashMap<>());
    }

    ImportedFile with(DataPath.ListedFile now, @Nullable Deferred left, ContentCheck.Backlog backlog) {
        return new ImportedFile(now, format, parts, firstRecordHash, isAppendedTo, left, backlog, checksums);
    }

    Stream<ImportedSegment> segments() {
        return parts.stream().flatMap(part -> part.segments().stream());
    }

    long length() {
        return parts.isEmpty() ? 0 : parts.get(parts.size() - 1).to().offset();
    }

    boolean isParquet() {
        return format.equals(ParquetFormat.NAME);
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
        return deferred != null && deferred.settleMillis() != null;
    }

    static boolean isAtRest(DataPath.ListedFile listed) {
        return !listed.changedWithin(REST_TIME);
    }

    /** Whether there is work to do on it even if the file is as it was. */
    boolean needsUpdate() {
        if (deferred != null && deferred.settleMillis() != null) {
            return !listed.changedWithin(Duration.ofMillis(deferred.settleMillis()));
        }
        return unchecked.bytes() > 0
                || (hasSmallLastParts() && isAtRest(listed))
                || segments().anyMatch(imported -> imported.segment().isDamaged());
    }

    boolean hasSmallLastParts() {
        return !isParquet()
                && parts.size() > 1
                && length() - parts.get(parts.size() - 2).from().offset() <= TextFileReader.CHUNK_BYTES;
    }

    boolean isOutdated(TypeInference inference) {
        return parts.stream().anyMatch(part -> part.isOutdated(inference));
    }
}
