package io.hdmcp.engine.duckdb;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.SqlNames;
import io.hdmcp.runtime.Jdbc;
import io.hdmcp.segment.Segment;
import io.hdmcp.segment.SegmentTable;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The tables of one fetch. Each is a TEMP view of its segments or a TEMP copy of them, so no other connection can see
 * it. The methods block.
 */
public final class FetchTables {
    private static final Logger LOG = LoggerFactory.getLogger(FetchTables.class);

    private final Connection connection;

    private final TableCache.Share cache;

    private final List<Table> tables = new ArrayList<>();

    /** How a table exists in DuckDB. The names are the SQL keywords that create and drop it. */
    private enum Form {
        VIEW,
        TABLE
    }

    private static final class Table {
        final SegmentTable source;
        final long rows;
        /**
         * Null if the table must be created before the next read, because it is new, its copy was dropped, or a change
         * of form was interrupted.
         */
        @Nullable
        Form form;
        /** False until the first attempt to create the table, which spares a new table the DROP statements. */
        boolean mayExist;
        /** The number of statements that have read the table as a view. */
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

    /** The table is created when a statement first needs it. */
    public void add(FetchTable table) {
        tables.add(new Table(table.source(), table.rows()));
    }

    long totalRows() {
        return tables.stream().mapToLong(table -> table.rows).sum();
    }

    public List<Dataset> datasets() {
        return tables.stream().map(table -> table.source.dataset()).toList();
    }

    /** Returns the datasets as statements see them: a grouped dataset has an extra weight column. */
    List<Dataset> asRead() {
        return tables.stream()
                .map(table -> table.source.grouping() == null
                        ? table.source.dataset()
                        : Grouping.weighted(table.source.dataset()))
                .toList();
    }

    /** Counts the rows in the window. Reads only the segments that are not wholly inside the window. */
    public RowCounts countRows(SegmentTable table) throws SQLException {
        SegmentTable cut = table.boundarySegments();
        if (cut.segments().isEmpty()) {
            return new RowCounts(table.segmentRows(), 0);
        }
        try (Statement statement = connection.createStatement();
                ResultSet counts = DuckDbErrors.executeQuery(connection, statement, cut.countSql())) {
            counts.next();
            return new RowCounts(table.segmentRows() - cut.segmentRows() + counts.getLong(1), counts.getLong(2));
        }
    }

    /**
     * Must be called before each of a caller's statements. Creates missing views, and copies a small table to memory
     * when it is queried a second time.
     */
    void prepareToRead() throws SQLException {
        cache.markUsed();
        for (Table table : tables) {
            if (table.form != Form.TABLE && !table.source.segments().stream().allMatch(Segment::verify)) {
                throw DuckDbErrors.unreadableSegment();
            }
            // Grouped tables are never copied. Each group expands to several rows, so the size estimate would be too
            // low.
            if (table.form == Form.VIEW
                    && table.source.grouping() == null
                    && table.reads++ > 0
                    && cache.tryReserve(TableCache.estimateBytes(table.source, table.rows))) {
                tryToCopy(table);
            }
            if (table.form == null) {
                replace(table, Form.VIEW);
                table.reads++;
            }
        }
    }

    private void tryToCopy(Table table) {
        try {
            replace(table, Form.TABLE);
        } catch (SQLException failed) {
            LOG.debug("A table stays on disk, because it could not be copied to memory", failed);
            // This prevents another attempt. The reserved memory is released with the fetch's other copies.
            table.reads = Integer.MIN_VALUE;
        }
    }

    /**
     * Drops the in-memory copies to make room for other fetches. The tables are then read from their segments again.
     */
    public void dropCopies() {
        for (Table table : tables) {
            if (table.form != Form.VIEW) {
                drop(table);
            }
            table.reads = 0;
        }
        cache.release();
    }

    /**
     * Drops the table and recreates it in the given form. Keeping a view over the copy would make every query expand
     * that view.
     */
    private void replace(Table table, Form form) throws SQLException {
        drop(table);
        create(table, form);
    }

    private void drop(Table table) {
        if (!table.mayExist) {
            return;
        }
        List<Form> possible = table.form == null ? List.of(Form.values()) : List.of(table.form);
        table.form = null;
        for (Form old : possible) {
            try {
                Jdbc.execute(
                        connection,
                        "DROP " + old + " IF EXISTS "
                                + SqlNames.quoted(table.source.dataset().name()));
            } catch (SQLException otherForm) {
                LOG.trace("Could not drop the table as a {}", old, otherForm);
            }
        }
    }

    private void create(Table table, Form form) throws SQLException {
        table.mayExist = true;
        Jdbc.execute(
                connection,
                "CREATE TEMP " + form + " "
                        + SqlNames.quoted(table.source.dataset().name()) + " AS " + table.source.selectSql());
        table.form = form;
    }

    /** Returns the dataset of the first segment that {@code text} names. */
    Optional<String> datasetWithSegmentIn(String text) {
        return tables.stream()
                .map(table -> table.source)
                .filter(source -> source.segments().stream()
                        .anyMatch(segment -> text.contains(segment.summary().fileName())))
                .map(source -> source.dataset().name())
                .findFirst();
    }

    void close() {

        cache.release();
    }
}
