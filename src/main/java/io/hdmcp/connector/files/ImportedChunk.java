package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.segment.Segment;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * The segments and rejects imported from one chunk. An import thread fills the lists, so they are complete only after
 * the {@link Importer} has finished.
 */
record ImportedChunk(List<ImportedSegment> segments, List<ImportedRejects> rejects) {
    static ImportedChunk pending() {
        return new ImportedChunk(new CopyOnWriteArrayList<>(), new CopyOnWriteArrayList<>());
    }

    Stream<Segment> storedSegments() {
        return Stream.concat(
                segments.stream().map(ImportedSegment::segment),
                rejects.stream().map(ImportedRejects::segment));
    }

    /**
     * Whether the chunk must be imported again. Rejects include their file's path, so renaming the file outdates them.
     */
    boolean isOutdated(TypeInference inference, Path file) {
        return storedSegments().anyMatch(Segment::isDamaged)
                || segments.stream().anyMatch(segment -> segment.isOutdated(inference))
                || rejects.stream().anyMatch(listed -> !listed.file().equals(file));
    }
}
