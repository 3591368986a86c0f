package io.hdmcp.localhd.files;

import static java.util.stream.Collectors.joining;

import io.hdmcp.localhd.files.column.ColumnSource;
import io.hdmcp.localhd.files.column.DateTimeColumnPair;
import io.hdmcp.localhd.files.column.FileChunk;
import io.hdmcp.localhd.files.column.InferredType;
import io.hdmcp.localhd.files.column.ReadOptions;
import io.hdmcp.localhd.files.column.TextColumn;
import io.hdmcp.localhd.files.column.TimeColumn;
import io.hdmcp.localhd.files.column.TimeParser;
import io.hdmcp.localhd.files.column.TypeInference;
import io.hdmcp.localhd.files.column.TypedColumn;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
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

/** Has DuckDB read one chunk of a file, and makes segments of its rows. */
final class ChunkImport {
    /** Bounds the memory that a segment takes while it is made, however many columns it has. */
    private static final int SEGMENT_VALUES = 600_000;

    private static final Pattern CSV_ERROR = Pattern.compile("CSV Error on Line: (\\d+)");
    private static final Pattern WRONG_WIDTH = Pattern.compile("Expected Number of Columns: (\\d+) Found: (\\d+)");

    private final String dataset;
    private final ReadOptions options;
    private final TypeInference inference;
    private final TimeParser times;
    private final FileChunk chunk;
    private final List<ColumnSource> sources;

    ChunkImport(String dataset, ReadOptions options, TypeInference inference, FileChunk chunk) {
        this.dataset = dataset;
        this.options = options;
        this.inference = inference;
        this.times = new TimeParser(options);
        this.chunk = chunk;
        Optional<ColumnSource> joined = DateTimeColumnPair.combined(chunk.sources(), options);
        List<ColumnSource> all =
                Stream.concat(chunk.sources().stream(), joined.stream()).toList();
        checkNames(all);
        Optional<ColumnSource> time = joined.or(() -> TimeColumn.byName(chunk, dataset, options.timeColumn()));
        this.sources = all.stream()
                .map(source -> time.equals(Optional.of(source))
                        ? source.asTime(options)
                        : options.textColumns().contains(SqlNames.foldCase(source.name())) ? source.asText() : source)
                .toList();
    }

    private void checkNames(List<ColumnSource> all) {
        Set<String> taken = new HashSet<>();
        for (ColumnSource source : all) {
            if (!taken.add(SqlNames.foldCase(source.name()))) {
                throw error(0, ": two columns would both be named " + Failure.quote(source.name()) + ". Rename one.");
            }
        }
        if (taken.size() > Dataset.MAX_FIELDS || taken.isEmpty()) {
            throw error(0, ": there must be 1 to " + Dataset.MAX_FIELDS + " columns.");
        }
    }

    List<Segment> importInto(Cache cache, Connection duckdb) throws IOException {
        String select = IntStream.range(0, sources.size())
                .mapToObj(i -> sql(sources.get(i)) + " AS v" + i)
                .collect(joining(", "));
        List<Segment> segments = new ArrayList<>();
        long done = 0;
        try (BufferAllocator memory = new RootAllocator();
                Statement statement = duckdb.createStatement();
                ResultSet result = statement.executeQuery("SELECT " + select + " FROM " + chunk.fromSql());
                ArrowReader reader = (ArrowReader) result.unwrap(DuckDBResultSet.class)
                        .arrowExportStream(memory, SEGMENT_VALUES / sources.size())) {
            while (reader.loadNextBatch()) {
                segments.add(segment(reader.getVectorSchemaRoot().getFieldVectors(), done, cache));
                done += reader.getVectorSchemaRoot().getRowCount();
            }
        } catch (SQLException unreadable) {
            throw translateError(unreadable);
        }
        if (done != chunk.rows()) {
            throw error(
                    0,
                    " or below: " + chunk.rows() + " rows were read as " + done
                            + ". Check for a quote that is out of place.");
        }
        return done > 0
                ? segments
                : List.of(pack(
                        sources.stream()
                                .map(source ->
                                        TypedColumn.empty(inference.typeOf(source.name(), source.candidateTypes())))
                                .toList(),
                        0,
                        cache));
    }

    private String sql(ColumnSource source) {
        return source.typedSql() != null
                        && inference.typeOf(source.name(), source.candidateTypes())
                                == source.candidateTypes().get(0)
                ? source.typedSql()
                : source.textSql();
    }

    private Segment segment(List<FieldVector> columns, long firstRow, Cache cache) throws IOException {
        List<TypedColumn> values = new ArrayList<>();
        for (int i = 0; i < sources.size(); i++) {
            ColumnSource source = sources.get(i);
            values.add(
                    columns.get(i) instanceof VarCharVector texts
                            ? inferAndParse(source, new TextColumn(texts, chunk.isPadded()), firstRow)
                            : TypedColumn.of(source.candidateTypes().get(0), columns.get(i)));
        }
        return pack(values, firstRow, cache);
    }

    /** Takes the column on to later kinds until one fits all of these. */
    private TypedColumn inferAndParse(ColumnSource source, TextColumn texts, long firstRow) {
        while (true) {
            TypedColumn values = new TypedColumn(inference.typeOf(source.name(), source.candidateTypes()), texts);
            int row = values.parse(0, times, source.isTime());
            if (row == texts.rows()) {
                return values;
            }
            TypeInference.Evidence mismatch = new TypeInference.Evidence(
                    values.inferredType, chunk.locationOfRow().apply(firstRow + row), texts.text(row));
            InferredType next = source.candidateTypes().stream()
                    .filter(inferredType -> inferredType.compareTo(values.inferredType) > 0
                            && new TypedColumn(inferredType, texts).parse(row, times, source.isTime()) > row)
                    .findFirst()
                    .orElseThrow(() -> TimeColumn.unparsableError(source.name(), mismatch));
            inference.widen(source, new TypeInference.Evidence(next, mismatch.location(), mismatch.value()));
        }
    }

    private Segment pack(List<TypedColumn> values, long firstRow, Cache cache) throws IOException {
        Optional<ColumnSource> time = sources.stream()
                .filter(ColumnSource::isTime)
                .findFirst()
                .or(() -> options.timeColumn() != null
                        ? Optional.empty()
                        : TimeColumn.singleMatch(
                                sources,
                                chunk.locationOfRow().apply(firstRow),
                                source -> values.get(sources.indexOf(source)).inferredType.fieldType
                                        == FieldType.TIMESTAMP));
        if (time.isPresent() && options.timeColumn() == null) {
            DateTimeColumnPair.check(
                    sources,
                    values,
                    sources.indexOf(time.get()),
                    options.zone(),
                    chunk.locationOfRow().apply(firstRow));
        }
        return new Packer(dataset, sources, values, row -> chunk.locationOfRow().apply(firstRow + row))
                .into(cache, time.map(sources::indexOf).orElse(Packer.NO_TIME));
    }

    /** DuckDB's account has the line of our chunk, and advice on options that the user does not have. */
    private SetupException translateError(SQLException unreadable) {
        String message =
                String.valueOf(unreadable.getMessage()).replaceFirst("(?s)\\s*Possible (fixes|Solution).*", "");
        Matcher csv = CSV_ERROR.matcher(message);
        if (!csv.find()) {
            return error(0, " or below: " + Failure.quote(message) + ".");
        }
        Matcher width = WRONG_WIDTH.matcher(message);
        String cause = width.find()
                ? "it has " + (Integer.parseInt(width.group(2)) < Integer.parseInt(width.group(1)) ? "fewer" : "more")
                        + " values than the " + width.group(1) + " that the header names. Mend or remove it."
                : message.contains("Invalid unicode")
                        ? "it is not UTF-8 text. Save the file as UTF-8."
                        : "a quote is out of place. Inside quotes, write one as \"\".";
        return error(Long.parseLong(csv.group(1)) - 1, ": " + cause);
    }

    private SetupException error(long row, String what) {
        return new SetupException(chunk.locationOfRow().apply(row) + what);
    }
}
