package io.hdmcp.localhd.files;

import static java.util.Objects.requireNonNull;

import io.hdmcp.connector.files.FileSnapshot;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.segment.Segment;
import io.hdmcp.segment.SegmentTable;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.duckdb.DuckDBConnection;

/** Serves imported segments as HD batches of records. This class is thread-safe. */
final class SegmentSnapshot implements DatasetSnapshot {
    /** The possible batch lengths in seconds, from a minute to ten years. */
    private static final List<Long> BATCH_LENGTHS = List.of(60L, 3600L, 86_400L, 30 * 86_400L, 3660 * 86_400L);
    /** A segment is read once for each batch that it overlaps, so batches must not be much shorter than segments. */
    private static final int MAX_BATCHES_PER_SEGMENT = 8;

    private static final int ALWAYS_ALLOWED_BATCHES = 64;

    final FileSnapshot files;
    private final DuckDBConnection duckdb;
    private final Dataset dataset;
    /** The record count of each non-empty batch, by the batch's start. */
    private final NavigableMap<Long, Long> recordCounts = new TreeMap<>();

    /** {@code knownCounts} caches each segment's counts between snapshots, so that a segment is counted only once. */
    SegmentSnapshot(FileSnapshot files, DuckDBConnection duckdb, Map<List<Object>, Map<Long, Long>> knownCounts)
            throws SQLException {
        this.files = files;
        this.duckdb = duckdb;
        this.dataset =
                files.dataset().withBatchSeconds(files.dataset().timeSeries() ? batchSeconds(files.segments()) : 0);
        Map<List<Object>, Map<Long, Long>> counts = new HashMap<>();
        for (Segment segment : files.segments()) {
            List<Object> key = List.of(segment, dataset.batchSeconds());
            Map<Long, Long> own = knownCounts.containsKey(key) ? knownCounts.get(key) : countByBatch(segment);
            counts.put(key, own);
            own.forEach((start, records) -> recordCounts.merge(start, records, Long::sum));
        }
        knownCounts.clear();
        knownCounts.putAll(counts);
    }

    private static long batchSeconds(List<Segment> segments) {
        return BATCH_LENGTHS.stream()
                .filter(seconds -> segments.stream()
                                .map(segment ->
                                        requireNonNull(segment.summary().span()).widenedTo(seconds))
                                .mapToLong(span -> (span.end() - requireNonNull(span.start())) / seconds)
                                .sum()
                        <= ALWAYS_ALLOWED_BATCHES + (long) MAX_BATCHES_PER_SEGMENT * segments.size())
                .findFirst()
                .orElse(Collections.max(BATCH_LENGTHS));
    }

    private Map<Long, Long> countByBatch(Segment segment) throws SQLException {
        Field time = dataset.timeField();
        if (time == null) {
            return Map.of(0L, segment.rows());
        }
        Map<Long, Long> counts = new HashMap<>();
        String rows = new SegmentTable(
                        dataset,
                        List.of(segment),
                        requireNonNull(segment.summary().span()))
                .selectSql();
        try (Connection connection = duckdb.duplicate();
                Statement statement = connection.createStatement();
                ResultSet batches = statement.executeQuery(
                        "SELECT epoch_us(time_bucket(to_seconds(%d), %s, TIMESTAMP '1970-01-01')) // 1000000, count(*) FROM (%s) GROUP BY 1"
                                .formatted(dataset.batchSeconds(), SqlNames.quoted(time.name()), rows))) {
            while (batches.next()) {
                counts.put(batches.getLong(1), batches.getLong(2));
            }
        }
        return counts;
    }

    @Override
    public Dataset dataset() {
        return dataset;
    }

    @Override
    public List<String> notes() {
        long unread = files.unreadIn(new TimeWindow(null, Long.MAX_VALUE));
        return unread == 0
                ? files.notes()
                : Stream.concat(
                                files.notes().stream(),
                                Stream.of(
                                        unread
                                                + " of the lines or values in these files could not be read, and are left out or NULL."))
                        .toList();
    }

    @Override
    public Stream<Batch> batches(long from, long to) {
        return recordCounts.entrySet().stream()
                .map(batch -> new Batch(batch.getKey(), batch.getValue()))
                .filter(batch ->
                        !dataset.timeSeries() || (batch.start() < to && batch.start() + dataset.batchSeconds() > from));
    }

    @Override
    public Optional<Batch> batchAt(long start) {
        return Optional.ofNullable(recordCounts.get(start)).map(records -> new Batch(start, records));
    }

    @Override
    public void read(Batch batch, Sink sink) throws IOException {
        TimeWindow window = new TimeWindow(batch.start(), batch.start() + dataset.batchSeconds());
        RecordEncoder encoder = new RecordEncoder(dataset, sink);
        // Segments are read one at a time, because the JDBC driver holds a whole result in memory.
        for (Segment segment : files.segmentsIn(window)) {
            if (!segment.verify()) {
                throw new IllegalStateException("A segment is damaged, and is being imported again");
            }
            try (Connection connection = duckdb.duplicate();
                    Statement statement = connection.createStatement();
                    ResultSet rows = statement.executeQuery("SELECT " + encoder.selectList() + " FROM ("
                            + new SegmentTable(dataset, List.of(segment), window).selectSql() + ")")) {
                encoder.encode(rows);
            } catch (SQLException unreadable) {
                throw new IllegalStateException(unreadable);
            }
        }
    }
}
