package io.hdmcp.engine.duckdb;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.Jdbc;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The tables of one fetch. Each is a TEMP view of its segments or a TEMP copy of them, which no other connection can see. This class holds the
 * pins on those segments. Its methods block.
 */
public final class FetchTables {
    private static final Logger LOG = LoggerFactory.getLogger(FetchTables.class);

    private final Connection connection;

    private final TableCache.Share cache;
    /** By dataset name. */
    private final Map<String, List<Segment>> pinned = new HashMap<>();

    private final List<Table> tables = new ArrayList<>();

    /** How a table exists in DuckDB. The names are the SQL keywords that create and drop it. */
    private enum Form {
        VIEW,
        TABLE
    }

    private static final class Table {
        final SegmentTable source;
        final long rows;
        /** Null if it has to be created before the next read, because its copy was dropped or a change was interrupted. */
        @Nullable
        Form form;
        /** The statements that have read it as a view. */
        int reads;

        Table(SegmentTable source, long rows) {
            this.source = source;
            this.rows = rows;
        }
    }

    FetchTables(Connection connection, TableCache.Share cache) {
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
        SegmentTable source = new SegmentTable(dataset, List.copyOf(segmentsOf(dataset)), window);
        SegmentTable cut = source.cutSegments();
        Table table = new Table(
                source,
                source.segmentRows() - cut.segmentRows() + (cut.segments().isEmpty() ? 0 : count(cut)));
        tables.add(table);
        create(table, Form.VIEW);
        return table.rows;
    }

    private long count(SegmentTable table) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet count = statement.executeQuery("SELECT count(*) FROM (" + table.selectSql() + ")")) {
            count.next();
            return count.getLong(1);
        }
    }

    /** Comes before each of a caller's statements. A small table that is asked a second question is copied to memory. */
    void prepareToRead() throws SQLException {
        cache.markUsed();
        for (Table table : tables) {
            if (table.form != Form.TABLE && !table.source.segments().stream().allMatch(Segment::verify)) {
                throw DuckDbErrors.unreadableSegment();
            }
            if (table.form == Form.VIEW
                    && table.reads++ > 0
                    && cache.tryReserve(TableCache.estimateBytes(table.source, table.rows))) {
                tryToCopy(table);
            }
            if (table.form == null) {
                replace(table, Form.VIEW);
            }
        }
    }

    private void tryToCopy(Table table) {
        try {
            replace(table, Form.TABLE);
        } catch (SQLException failed) {
            LOG.debug("A table stays on disk, as it could not be copied to memory", failed);
            // This prevents another attempt. The reserved memory is released with the fetch's other copies.
            table.reads = Integer.MIN_VALUE;
        }
    }

    /** Makes room for other fetches. The tables are then read from their segments again. */
    public void dropCopies() {
        for (Table table : tables) {
            if (table.form != Form.VIEW) {
                drop(table);
            }
            table.reads = 0;
        }
        cache.release();
    }

    /** Drops and creates, because keeping a view in front of the copy would make every query expand that view. */
    private void replace(Table table, Form form) throws SQLException {
        drop(table);
        create(table, form);
    }

    private void drop(Table table) {
        List<Form> possible = table.form == null ? List.of(Form.values()) : List.of(table.form);
        table.form = null;
        for (Form old : possible) {
            try {
                Jdbc.execute(
                        connection,
                        "DROP " + old + " IF EXISTS "
                                + SqlNames.quoted(table.source.dataset().name()));
            } catch (SQLException otherForm) {
                LOG.trace("It is not a {}", old, otherForm);
            }
        }
    }

    private void create(Table table, Form form) throws SQLException {
        Jdbc.execute(
                connection,
                "CREATE TEMP " + form + " "
                        + SqlNames.quoted(table.source.dataset().name()) + " AS " + table.source.selectSql());
        table.form = form;
    }

    /** Returns the dataset of the first segment that {@code text} names. */
    Optional<String> datasetWithSegmentIn(String text) {
        return pinned.entrySet().stream()
                .filter(dataset -> dataset.getValue().stream()
                        .anyMatch(segment -> text.contains(segment.summary().fileName())))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    void close() {
        pinned.values().forEach(segments -> segments.forEach(Segment::release));
        cache.release();
    }
}
