package io.hdmcp.connector.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.connector.files.column.Reject;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.RecordLayoutBuilder;
import io.hdmcp.segment.ColumnBatches;
import io.hdmcp.segment.SegmentWriter;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Collects the unreadable lines and values of one chunk, and writes them as a segment of the dataset's table of
 * rejects. Not thread-safe.
 */
final class RejectLog implements ColumnBatches {
    static final String TABLE_SUFFIX = "_rejects";
    static final int MAX_TEXT_CHARACTERS = 1000;

    /** The most rejects listed per chunk, which is 1% of a chunk of very short lines. Any more are only counted. */
    private static final int MAX_LISTED = 20_000;
    /** Rejected values are counted in memory per span of time. Beyond this many spans, the spans double in length. */
    private static final int MAX_SPANS = 256;

    private final Chunk chunk;
    private final String shownFile;
    private final List<Reject> listed = new ArrayList<>();
    private final LongSummaryStatistics wholeLines = new LongSummaryStatistics();

    private Map<Long, Long> valuesBySpan = new TreeMap<>();
    private long spanSeconds = 1;
    private long undatedValues;
    private long linesWithValues;
    private long lastLineWithValue = -1;
    private boolean isWritten;

    RejectLog(Chunk chunk, String shownFile) {
        this.chunk = chunk;
        this.shownFile = shownFile;
    }

    static Dataset tableOf(String dataset) {
        RecordLayoutBuilder layout = new RecordLayoutBuilder(1);
        layout.add("file", FieldType.TEXT, "");
        layout.add("line", FieldType.INT64, "The line's number, or the record's in a binary file.");
        layout.add("reason", FieldType.TEXT, "");
        layout.add(
                "text",
                FieldType.TEXT,
                FieldType.TEXT.bytes(),
                true,
                null,
                "The line that was left out, or the value that was made NULL, up to " + MAX_TEXT_CHARACTERS
                        + " characters.");
        return layout.dataset(
                dataset + TABLE_SUFFIX, "The lines and values of " + dataset + " that could not be read.", null, 0);
    }

    /** Adds a reject. The rejected values of one line must be added consecutively. */
    void add(Reject reject) {
        if (listed.size() < MAX_LISTED) {
            String text = reject.text().substring(0, Math.min(reject.text().length(), MAX_TEXT_CHARACTERS));
            listed.add(new Reject(
                    reject.line(), reject.reason(), reject.advice(), text, reject.isWholeLine(), reject.second()));
        }
        if (reject.isWholeLine()) {
            wholeLines.accept(reject.line());
            return;
        }
        linesWithValues += reject.line() == lastLineWithValue ? 0 : 1;
        lastLineWithValue = reject.line();
        if (reject.second() == null) {
            undatedValues++;
            return;
        }
        valuesBySpan.merge(Math.floorDiv(reject.second(), spanSeconds), 1L, Long::sum);
        for (; valuesBySpan.size() > MAX_SPANS; spanSeconds *= 2) {
            valuesBySpan = valuesBySpan.entrySet().stream()
                    .collect(
                            Collectors.toMap(span -> span.getKey() >> 1, Map.Entry::getValue, Long::sum, TreeMap::new));
        }
    }

    /** Writes the rejects as a segment, or returns empty if there are none. */
    Optional<ImportedRejects> write(SegmentWriter writer) throws IOException, SQLException {
        if (listed.isEmpty()) {
            return Optional.empty();
        }
        listed.sort(Comparator.comparingLong(Reject::line));
        List<UnreadCount> dated = Stream.concat(
                        valuesBySpan.entrySet().stream()
                                .map(span -> new UnreadCount(
                                        span.getKey() * spanSeconds,
                                        (span.getKey() + 1) * spanSeconds,
                                        span.getValue())),
                        Stream.of(new UnreadCount(Long.MIN_VALUE, Long.MAX_VALUE, undatedValues)))
                .filter(span -> span.count() > 0)
                .toList();
        Reject first = listed.get(0);
        return Optional.of(new ImportedRejects(
                writer.write(this, "true"),
                chunk.file(),
                linesWithValues + wholeLines.getCount(),
                wholeLines.getCount(),
                chunk.locationOf(first.line()) + ": " + first.reason(),
                first.advice(),
                dated,
                wholeLines.getMin(),
                wholeLines.getMax()));
    }

    @Override
    public List<Field> fields() {
        return tableOf("").fields();
    }

    @Override
    public long maxRows() {
        return listed.size();
    }

    @Override
    public boolean fillNext(VectorSchemaRoot batch) {
        if (isWritten) {
            return false;
        }
        isWritten = true;
        batch.allocateNew();
        for (int row = 0; row < listed.size(); row++) {
            Reject reject = listed.get(row);
            ((VarCharVector) batch.getVector(0)).setSafe(row, shownFile.getBytes(UTF_8));
            ((BigIntVector) batch.getVector(1)).setSafe(row, reject.line());
            ((VarCharVector) batch.getVector(2)).setSafe(row, reject.reason().getBytes(UTF_8));
            ((VarCharVector) batch.getVector(3)).setSafe(row, reject.text().getBytes(UTF_8));
        }
        batch.setRowCount(listed.size());
        return true;
    }
}
