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
 * The tables of one fetch. Each is a TEMP view of its segments or a TEMP copy of them, which no other connection can see. Its methods block.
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
        /** Null if it has to be created before the next read. It is new, its copy was dropped, or a change was interrupted. */
        @Nullable
        Form form;
        /** False until the first attempt to create it, so that a new table is not dropped first. */
        boolean mayExist;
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

    /** The same as a statement reads them, which for groups is with their weight. */
    List<Dataset> asRead() {
        return tables.stream()
                .map(table -> table.source.grouping() == null
                        ? table.source.dataset()
                        : Grouping.weighted(table.source.dataset()))
                .toList();
    }

    /** Counts the rows that lie in the window. Only the segments that the window cuts are read. */
    public RowCounts countRows(SegmentTable table) throws SQLException {
        SegmentTable cut = table.cutSegments();
        if (cut.segments().isEmpty()) {
            return new RowCounts(table.segmentRows(), 0);
        }
        try (Statement statement = connection.createStatement();
                ResultSet counts = DuckDbErrors.executeQuery(connection, statement, cut.countSql())) {
            counts.next();
            return new RowCounts(table.segmentRows() - cut.segmentRows() + counts.getLong(1), counts.getLong(2));
        }
    }

    /** Comes before each of a caller's statements. A small table that is asked a second question is copied to memory. */
    void prepareToRead() throws SQLException {
        cache.markUsed();
        for (Table table : tables) {
            if (table.form != Form.TABLE && !table.source.segments().stream().allMatch(Segment::verify)) {
                throw DuckDbErrors.unreadableSegment();
            }
            // A group is read as several rows, so the size of a copy of groups would be underestimated.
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
                LOG.trace("It is not a {}", old, otherForm);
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
