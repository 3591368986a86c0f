package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.segment.Segment;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** What a chunk of a file has become. An import thread fills the lists, and has done so once the {@link Importer} has finished. */
record ImportedChunk(List<ImportedSegment> segments, List<ImportedRejects> rejects) {
    static ImportedChunk pending() {
        return new ImportedChunk(new CopyOnWriteArrayList<>(), new CopyOnWriteArrayList<>());
    }

    Stream<Segment> storedSegments() {
        return Stream.concat(
                segments.stream().map(ImportedSegment::segment),
                rejects.stream().map(ImportedRejects::segment));
    }

    /** Whether it must be imported again. The list of rejects names their file, so it is outdated when that is renamed. */
    boolean isOutdated(TypeInference inference, Path file) {
        return storedSegments().anyMatch(Segment::isDamaged)
                || segments.stream().anyMatch(segment -> segment.isOutdated(inference))
                || rejects.stream().anyMatch(listed -> !listed.file().equals(file));
    }
}
