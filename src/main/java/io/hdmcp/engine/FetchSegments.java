package io.hdmcp.engine;

import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.segment.ColumnBatches;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.segment.Segment;
import io.hdmcp.segment.SegmentWriter;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The segments of one fetch, which are pinned so that they are not deleted. The service holds the pins, so a fetch
 * survives the loss of an engine process.
 */
final class FetchSegments {
    private static final Logger LOG = LoggerFactory.getLogger(FetchSegments.class);

    private final WriterSource writers;
    /** Keyed by dataset name. The map needs no lock, because the workspace runs one job at a time. */
    private final Map<String, List<Segment>> pinned = new HashMap<>();

    interface WriterSource {
        SegmentWriter get() throws SQLException;
    }

    FetchSegments(WriterSource writers) {
        this.writers = writers;
    }

    List<Segment> of(Dataset dataset) {
        return pinned.computeIfAbsent(dataset.name(), first -> new ArrayList<>());
    }

    /**
     * Writes a segment, which the caller must add to its dataset or release. Blocks, and may run concurrently with
     * other jobs.
     */
    Segment write(ColumnBatches columns, String condition) throws SQLException {
        try {
            return writers.get().write(columns, condition);
        } catch (IOException unwritable) {
            LOG.warn("Could not write a segment to HD_MCP_SPILL_DIR: {}", unwritable.toString());

            throw new Failure(
                    TOO_LARGE,
                    "The fetch could not be written to HD_MCP_SPILL_DIR ("
                            + PrivateFiles.reasonOf(unwritable)
                            + "). Use a shorter window, or ask the operator to free space in that folder.");
        }
    }

    /**
     * Pins existing segments for a dataset that has none yet. If any segment is deleted or damaged, pins none and
     * returns false. Blocks.
     */
    boolean pin(Dataset dataset, List<Segment> segments, Cancellation cancellation) {
        segments.stream().filter(Segment::tryPin).forEach(of(dataset)::add);
        boolean areUsable = of(dataset).size() == segments.size();
        // Verification continues past a damaged segment, so that a single new import can replace all damaged segments.
        for (Segment segment : of(dataset)) {
            cancellation.throwIfCancelled();
            areUsable &= segment.verify();
        }
        if (!areUsable) {
            discard(dataset);
        }
        return areUsable;
    }

    /** Blocks. */
    void discard(Dataset dataset) {
        of(dataset).forEach(Segment::release);
        pinned.remove(dataset.name());
    }

    /** Blocks. */
    void releaseAll() {
        pinned.values().forEach(segments -> segments.forEach(Segment::release));
    }
}
