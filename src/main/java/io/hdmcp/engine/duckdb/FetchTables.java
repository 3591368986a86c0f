package io.hdmcp.engine.duckdb;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.segment.Segment;
import io.hdmcp.segment.SegmentTable;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The tables of one fetch. Each is a TEMP view of its segments, which no other connection can see. This class holds the
 * pins on those segments. Its methods block.
 */
public final class FetchTables {
    private static final Logger LOG = LoggerFactory.getLogger(FetchTables.class);

    private final Connection connection;

    private final TableCache cache;
    /** By dataset name. */
    private final Map<String, List<Segment>> pinned = new HashMap<>();

    private final List<View> views = new ArrayList<>();

    private static final class View {
        final SegmentTable table;
        final long rows;
        int reads;
        /** The memory that its cached copy takes, or 0 if it is read from the segments. */
        long cachedBytes;

        View(SegmentTable table, long rows) {
            this.table = table;
            this.rows = rows;
        }
    }

    FetchTables(Connection connection, TableCache cache) {
        this.connection = connection;

        this.cache = cache;
    }

    private List<Segment> segmentsOf(Dataset dataset) {
        return pinned.computeIfAbsent(dataset.name(), first -> new ArrayList<>());
    }

    /** Takes over the first pin of a segment that has just been written. It does not block. */
    public void add(Dataset dataset, Segment segment) {
        segmentsOf(dataset).add(segment);
    }

    /** Gives the dataset, which has none yet, existing segments. Returns false, and keeps none, if one is gone or damaged. */
    public boolean pin(Dataset dataset, List<Segment> segments, Cancellation cancellation) {
        segments.stream().filter(Segment::tryPin).forEach(segmentsOf(dataset)::add);
        boolean areUsable = segmentsOf(dataset).size() == segments.size();
        // Goes on after a damaged one, so that one new import can replace them all.
        for (Segment segment : segmentsOf(dataset)) {
            cancellation.throwIfCancelled();
            areUsable &= segment.verify();
        }
        if (!areUsable) {
            discard(dataset);
        }
        return areUsable;
    }

    public void discard(Dataset dataset) {
        segmentsOf(dataset).forEach(Segment::release);
        pinned.remove(dataset.name());
    }

    /** Makes the dataset's segments a table that SQL can name, and returns how many of their rows lie in the window. */
    public long createView(Dataset dataset, TimeWindow window) throws SQLException {
        SegmentTable table = new SegmentTable(dataset, List.copyOf(segmentsOf(dataset)), window);
        SegmentTable cut = table.cutSegments();
        long rows = table.segmentRows() - cut.segmentRows() + (cut.segments().isEmpty() ? 0 : count(cut));
        execute("CREATE TEMP VIEW " + SqlNames.quoted(dataset.name()) + " AS " + table.selectSql());
        views.add(new View(table, rows));
        return rows;
    }

    private long count(SegmentTable table) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet count = statement.executeQuery("SELECT count(*) FROM (" + table.selectSql() + ")")) {
            count.next();
            return count.getLong(1);
        }
    }

    /** Comes before each of a caller's statements. A small table that is asked a second question is copied to memory. */
    void prepareToRead() {
        for (View view : views) {
            if (view.cachedBytes == 0 && !view.table.segments().stream().allMatch(Segment::verify)) {
                throw DuckDbErrors.unreadableSegment();
            }
            if (view.cachedBytes == 0 && view.reads++ > 0) {
                tryToCache(view);
            }
        }
    }

    private void tryToCache(View view) {
        long bytes = TableCache.estimateBytes(view.table, view.rows);
        if (!cache.tryReserve(bytes)) {
            return;
        }
        String name = SqlNames.quoted(view.table.dataset().name());
        // No dataset's name has a tab.
        String copy = SqlNames.quoted("cached\t" + view.table.dataset().name());
        try {
            execute("CREATE OR REPLACE TEMP TABLE " + copy + " AS " + view.table.selectSql());
            execute("CREATE OR REPLACE TEMP VIEW " + name + " AS FROM " + copy);
            view.cachedBytes = bytes;
        } catch (SQLException failed) {
            LOG.debug("A table stays on disk, as it could not be copied to memory", failed);
            cache.release(bytes);
        }
    }

    /** Returns the dataset of the first segment that {@code text} names. */
    Optional<String> datasetWithSegmentIn(String text) {
        return pinned.entrySet().stream()
                .filter(dataset -> dataset.getValue().stream()
                        .anyMatch(segment -> text.contains(segment.summary().fileName())))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    private void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    void close() {
        pinned.values().forEach(segments -> segments.forEach(Segment::release));
        views.forEach(view -> cache.release(view.cachedBytes));
    }
}
