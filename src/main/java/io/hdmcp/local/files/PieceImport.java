package io.hdmcp.local.files;

import static java.util.stream.Collectors.joining;

import io.hdmcp.failure.Failure;
import io.hdmcp.failure.SetupException;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.FieldType;
import io.hdmcp.schema.Names;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.duckdb.DuckDBResultSet;

/** Has DuckDB read one piece of a file, and makes segments of its rows. */
final class PieceImport {
    /** Bounds the memory that a segment takes while it is made, however many columns it has. */
    private static final int SEGMENT_VALUES = 600_000;

    private static final Pattern CSV_ERROR = Pattern.compile("CSV Error on Line: (\\d+)");
    private static final Pattern WRONG_WIDTH = Pattern.compile("Expected Number of Columns: (\\d+) Found: (\\d+)");

    private final String dataset;
    private final ReadOptions options;
    private final Kinds known;
    private final TimeText times;
    private final Piece piece;
    private final List<Cell> cells;

    PieceImport(String dataset, ReadOptions options, Kinds known, Piece piece) {
        this.dataset = dataset;
        this.options = options;
        this.known = known;
        this.times = new TimeText(options);
        this.piece = piece;
        Optional<Cell> joined = DateAndClock.joined(piece.cells(), options);
        List<Cell> all = Stream.concat(piece.cells().stream(), joined.stream()).toList();
        checkNames(all);
        Optional<Cell> time = joined.or(() -> TimeColumn.byName(piece, dataset, options.timeColumn()));
        this.cells = all.stream()
                .map(cell -> time.equals(Optional.of(cell))
                        ? cell.asTime(options)
                        : options.textColumns().contains(Names.key(cell.name())) ? cell.asText() : cell)
                .toList();
    }

    private void checkNames(List<Cell> all) {
        Set<String> taken = new HashSet<>();
        for (Cell cell : all) {
            if (!taken.add(Names.key(cell.name()))) {
                throw problem(0, ": two columns would both be named " + Failure.quote(cell.name()) + ". Rename one.");
            }
        }
        if (taken.size() > Dataset.MAX_FIELDS || taken.isEmpty()) {
            throw problem(0, ": there must be 1 to " + Dataset.MAX_FIELDS + " columns.");
        }
    }

    List<Segment> into(Cache cache, Connection duckdb) throws IOException {
        String select = IntStream.range(0, cells.size())
                .mapToObj(i -> sql(cells.get(i)) + " AS v" + i)
                .collect(joining(", "));
        List<Segment> segments = new ArrayList<>();
        long done = 0;
        try (BufferAllocator memory = new RootAllocator();
                Statement statement = duckdb.createStatement();
                ResultSet result = statement.executeQuery("SELECT " + select + " FROM " + piece.from());
                ArrowReader reader = (ArrowReader)
                        result.unwrap(DuckDBResultSet.class).arrowExportStream(memory, SEGMENT_VALUES / cells.size())) {
            while (reader.loadNextBatch()) {
                segments.add(segment(reader.getVectorSchemaRoot().getFieldVectors(), done, cache));
                done += reader.getVectorSchemaRoot().getRowCount();
            }
        } catch (SQLException unreadable) {
            throw explained(unreadable);
        }
        if (done != piece.rows()) {
            throw problem(
                    0,
                    " or below: " + piece.rows() + " rows were read as " + done
                            + ". Check for a quote that is out of place.");
        }
        return done > 0
                ? segments
                : List.of(pack(
                        cells.stream()
                                .map(cell -> Values.none(known.of(cell.name(), cell.kinds())))
                                .toList(),
                        0,
                        cache));
    }

    private String sql(Cell cell) {
        return cell.typed() != null
                        && known.of(cell.name(), cell.kinds()) == cell.kinds().get(0)
                ? cell.typed()
                : cell.text();
    }

    private Segment segment(List<FieldVector> columns, long firstRow, Cache cache) throws IOException {
        List<Values> values = new ArrayList<>();
        for (int i = 0; i < cells.size(); i++) {
            Cell cell = cells.get(i);
            values.add(
                    columns.get(i) instanceof VarCharVector texts
                            ? type(cell, new Texts(texts, piece.isPadded()), firstRow)
                            : Values.of(cell.kinds().get(0), columns.get(i)));
        }
        return pack(values, firstRow, cache);
    }

    /** Takes the column on to later kinds until one fits all of these. */
    private Values type(Cell cell, Texts texts, long firstRow) {
        while (true) {
            Values values = new Values(known.of(cell.name(), cell.kinds()), texts);
            int row = values.read(0, times, cell.isTime());
            if (row == texts.rows()) {
                return values;
            }
            Kinds.Finding misfit =
                    new Kinds.Finding(values.kind, piece.places().apply(firstRow + row), texts.text(row));
            Kind next = cell.kinds().stream()
                    .filter(kind -> kind.compareTo(values.kind) > 0
                            && new Values(kind, texts).read(row, times, cell.isTime()) > row)
                    .findFirst()
                    .orElseThrow(() -> TimeColumn.unreadable(cell.name(), misfit));
            known.moveOn(cell, new Kinds.Finding(next, misfit.place(), misfit.value()));
        }
    }

    private Segment pack(List<Values> values, long firstRow, Cache cache) throws IOException {
        Optional<Cell> time = cells.stream()
                .filter(Cell::isTime)
                .findFirst()
                .or(() -> options.timeColumn() != null
                        ? Optional.empty()
                        : TimeColumn.only(
                                cells,
                                piece.places().apply(firstRow),
                                cell -> values.get(cells.indexOf(cell)).kind.type == FieldType.TIMESTAMP));
        if (time.isPresent() && options.timeColumn() == null) {
            DateAndClock.check(
                    cells,
                    values,
                    cells.indexOf(time.get()),
                    options.zone(),
                    piece.places().apply(firstRow));
        }
        return new Packer(dataset, cells, values, row -> piece.places().apply(firstRow + row))
                .into(cache, time.map(cells::indexOf).orElse(Packer.NO_TIME));
    }

    /** DuckDB's account has the line of our piece, and advice on options that the user does not have. */
    private SetupException explained(SQLException unreadable) {
        String account =
                String.valueOf(unreadable.getMessage()).replaceFirst("(?s)\\s*Possible (fixes|Solution).*", "");
        Matcher csv = CSV_ERROR.matcher(account);
        if (!csv.find()) {
            return problem(0, " or below: " + Failure.quote(account) + ".");
        }
        Matcher width = WRONG_WIDTH.matcher(account);
        String cause = width.find()
                ? "it has " + (Integer.parseInt(width.group(2)) < Integer.parseInt(width.group(1)) ? "fewer" : "more")
                        + " values than the " + width.group(1) + " that the header names. Mend or remove it."
                : account.contains("Invalid unicode")
                        ? "it is not UTF-8 text. Save the file as UTF-8."
                        : "a quote is out of place. Inside quotes, write one as \"\".";
        return problem(Long.parseLong(csv.group(1)) - 1, ": " + cause);
    }

    private SetupException problem(long row, String what) {
        return new SetupException(piece.places().apply(row) + what);
    }
}
