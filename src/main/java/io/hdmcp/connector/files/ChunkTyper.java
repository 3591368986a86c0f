package io.hdmcp.connector.files;

import io.hdmcp.connector.files.column.ColumnSource;
import io.hdmcp.connector.files.column.DateTimeColumnPair;
import io.hdmcp.connector.files.column.FileChunk;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.connector.files.column.ReadOptions;
import io.hdmcp.connector.files.column.TextColumn;
import io.hdmcp.connector.files.column.TimeColumn;
import io.hdmcp.connector.files.column.TimeParser;
import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.connector.files.column.TypedColumn;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarCharVector;

/** Works out the types of one chunk's columns and its time column, and parses its values. One thread uses it. */
final class ChunkTyper {
    private final String dataset;
    private final ReadOptions options;
    private final TypeInference datasetTypes;
    /** What this chunk's values need by themselves. The import cache keeps it, to infer the types again without the files that have gone. */
    private final TypeInference ownTypes = new TypeInference();

    private final TimeParser times;
    private final FileChunk chunk;
    private final List<ColumnSource> sources;

    ChunkTyper(String dataset, ReadOptions options, TypeInference datasetTypes, FileChunk chunk) {
        this.dataset = dataset;
        this.options = options;
        this.datasetTypes = datasetTypes;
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
        String location = chunk.locationOfRow().apply(0);
        Set<String> taken = new HashSet<>();
        for (ColumnSource source : all) {
            if (!taken.add(SqlNames.foldCase(source.name()))) {
                throw new SetupException(location + ": two columns would both be named " + Failure.quote(source.name())
                        + ". Rename one.");
            }
        }
        if (taken.size() > Dataset.MAX_FIELDS || taken.isEmpty()) {
            throw new SetupException(location + ": there must be 1 to " + Dataset.MAX_FIELDS + " columns.");
        }
    }

    /** The SQL that reads each column: as text, unless the file has it in the type that the dataset has. */
    List<String> columnSql() {
        return sources.stream()
                .map(source -> source.typedSql() != null
                                && typeOf(source, datasetTypes)
                                        == source.candidateTypes().get(0)
                        ? source.typedSql()
                        : source.textSql())
                .toList();
    }

    private static InferredType typeOf(ColumnSource source, TypeInference inference) {
        return inference.typeOf(source.name(), source.candidateTypes());
    }

    /** {@code columns} are what DuckDB gave for {@link #columnSql}, from the chunk's row {@code firstRow} on. */
    TypedBatch parse(List<FieldVector> columns, long firstRow) {
        List<TypedColumn> values = new ArrayList<>();
        for (int i = 0; i < sources.size(); i++) {
            ColumnSource source = sources.get(i);
            values.add(
                    columns.get(i) instanceof VarCharVector texts
                            ? parse(source, new TextColumn(texts, chunk.isPadded()), firstRow)
                            : TypedColumn.of(source.candidateTypes().get(0), columns.get(i)));
        }
        return batchOf(values, firstRow);
    }

    TypedBatch emptyBatch() {
        return batchOf(
                sources.stream()
                        .map(source -> TypedColumn.empty(typeOf(source, datasetTypes)))
                        .toList(),
                0);
    }

    TypeInference.Evidence ownTypeOf(ColumnSource source) {
        return ownTypes.evidenceOf(source);
    }

    private TypedColumn parse(ColumnSource source, TextColumn texts, long firstRow) {
        TypedColumn values = widenUntilAllFit(ownTypes, source, texts, firstRow);
        datasetTypes.widen(source.name(), source.candidateTypes(), ownTypeOf(source));
        return values.inferredType == typeOf(source, datasetTypes)
                ? values
                : widenUntilAllFit(datasetTypes, source, texts, firstRow);
    }

    private TypedColumn widenUntilAllFit(
            TypeInference inference, ColumnSource source, TextColumn texts, long firstRow) {
        while (true) {
            TypedColumn values = new TypedColumn(typeOf(source, inference), texts);
            int row = values.parse(0, times, source.isTime());
            if (row == texts.rows()) {
                return values;
            }
            TypeInference.Evidence mismatch = new TypeInference.Evidence(
                    values.inferredType, chunk.locationOfRow().apply(firstRow + row), texts.text(row));
            InferredType next = source.candidateTypes().stream()
                    .filter(type -> type.compareTo(values.inferredType) > 0
                            && new TypedColumn(type, texts.only(row)).parse(0, times, source.isTime()) > 0)
                    .findFirst()
                    .orElseThrow(() -> TimeColumn.unparsableError(source.name(), mismatch));
            inference.widen(
                    source.name(),
                    source.candidateTypes(),
                    new TypeInference.Evidence(next, mismatch.location(), mismatch.value()));
        }
    }

    private TypedBatch batchOf(List<TypedColumn> values, long firstRow) {
        LongFunction<String> locationOfRow = row -> chunk.locationOfRow().apply(firstRow + row);
        Optional<ColumnSource> time = sources.stream()
                .filter(ColumnSource::isTime)
                .findFirst()
                .or(() -> options.timeColumn() != null
                        ? Optional.empty()
                        : TimeColumn.singleMatch(
                                sources,
                                locationOfRow.apply(0),
                                source -> values.get(sources.indexOf(source)).inferredType.fieldType
                                        == FieldType.TIMESTAMP));
        if (time.isPresent() && options.timeColumn() == null) {
            DateTimeColumnPair.check(
                    sources, values, sources.indexOf(time.get()), options.zone(), locationOfRow.apply(0));
        }
        return new TypedBatch(dataset, sources, values, time.orElse(null), locationOfRow);
    }
}
