package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.model.SqlNames;
import io.hdmcp.segment.Segment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One of the user's files, as far as it has been imported. The import cache stores this record as JSON.
 *
 * @param firstRecordHash equal for files that may be copies of each other
 * @param isAppendedTo whether the file has been seen to grow or to end with a line break, in which case a last line
 *     without a line break is unfinished
 * @param unchecked the imported bytes that have not been compared with the file since the file last changed
 * @param checksums checksums of prefixes of the content, by length, for {@link DuplicateFiles}. They stay valid as long
 *     as the file only grows
 */
record ImportedFile(
        DataPath.ListedFile listed,
        Format format,
        List<Part> parts,
        int firstRecordHash,
        boolean isAppendedTo,
        @Nullable Deferred deferred,
        ContentCheck.Backlog unchecked,
        Map<Long, Long> checksums) {

    /** A log that has not grown for this long has its last small parts merged. */
    private static final Duration REST_TIME = Duration.ofMinutes(1);

    /**
     * The file's detected format.
     *
     * @param name the format's name, as shown to users
     * @param isReadWhole whether any change means reading the whole file again
     * @param note a caveat to attach to every answer that uses the file
     */
    record Format(
            String name, boolean isReadWhole, @Nullable String note) {
        static final Format UNKNOWN = new Format("", false, null);
    }

    /**
     * A range of the file's bytes, and the chunk imported from it. In a file that is read whole, the first part spans
     * all the bytes.
     *
     * @param lacksLineBreak whether the part's last line has no line break
     */
    record Part(
            LineReader.Position from,
            LineReader.Position to,
            long checksum,
            boolean lacksLineBreak,
            ImportedChunk chunk) {
        long bytes() {
            return to.offset() - from.offset();
        }
    }

    /**
     * Marks a file in which some content has not been imported yet.
     *
     * @param settleMillis how long the file must be unchanged before that content is read; null if the file must change
     *     first
     */
    record Deferred(String note, @Nullable Long settleMillis) {}

    static ImportedFile unread(DataPath.ListedFile listed, @Nullable Deferred deferred) {
        return new ImportedFile(
                listed, Format.UNKNOWN, List.of(), 0, false, deferred, ContentCheck.Backlog.NONE, new HashMap<>());
    }

    ImportedFile with(DataPath.ListedFile now, @Nullable Deferred left, ContentCheck.Backlog backlog) {
        return new ImportedFile(now, format, parts, firstRecordHash, isAppendedTo, left, backlog, checksums);
    }

    Stream<ImportedSegment> segments() {
        return parts.stream().flatMap(part -> part.chunk().segments().stream());
    }

    Stream<ImportedRejects> rejects() {
        return parts.stream().flatMap(part -> part.chunk().rejects().stream());
    }

    /** Returns the segments of both the file's rows and its rejects. */
    Stream<Segment> storedSegments() {
        return parts.stream().flatMap(part -> part.chunk().storedSegments());
    }

    boolean hasRows() {
        return segments().anyMatch(segment -> segment.rows() > 0);
    }

    /** The names of its columns, in lower case. */
    Set<String> columnNames() {
        return segments()
                .flatMap(segment -> segment.columns().stream())
                .map(column -> SqlNames.foldCase(column.name()))
                .collect(Collectors.toSet());
    }

    long length() {
        return parts.isEmpty() ? 0 : parts.get(parts.size() - 1).to().offset();
    }

    Optional<String> note() {
        return Optional.ofNullable(deferred != null ? deferred.note() : format.note());
    }

    boolean isSettling() {
        return deferred != null && deferred.settleMillis() != null;
    }

    static boolean isAtRest(DataPath.ListedFile listed) {
        return !listed.changedWithin(REST_TIME);
    }

    /** Whether the import needs more work even if the file has not changed. */
    boolean needsUpdate() {
        if (deferred != null && deferred.settleMillis() != null) {
            return !listed.changedWithin(Duration.ofMillis(deferred.settleMillis()));
        }
        return unchecked.bytes() > 0
                || (hasSmallLastParts() && isAtRest(listed))
                || storedSegments().anyMatch(Segment::isDamaged);
    }

    boolean hasSmallLastParts() {
        return !format.isReadWhole()
                && parts.size() > 1
                && length() - parts.get(parts.size() - 2).from().offset() <= SpooledChunk.TARGET_BYTES;
    }

    /** {@code path} is where the file is now. */
    boolean isOutdated(TypeInference inference, Path path) {
        return parts.stream().anyMatch(part -> part.chunk().isOutdated(inference, path));
    }
}
