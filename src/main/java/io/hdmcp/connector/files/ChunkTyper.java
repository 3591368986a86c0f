package io.hdmcp.connector.files;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.column.ColumnParser;
import io.hdmcp.connector.files.column.ColumnProfile;
import io.hdmcp.connector.files.column.DateTimeColumnPair;
import io.hdmcp.connector.files.column.ImportedType;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.connector.files.column.RawBatch;
import io.hdmcp.connector.files.column.RawColumn;
import io.hdmcp.connector.files.column.Reject;
import io.hdmcp.connector.files.column.TextColumn;
import io.hdmcp.connector.files.column.TimeColumn;
import io.hdmcp.connector.files.column.TypeInference;
import io.hdmcp.connector.files.column.TypedColumn;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Parses batches of rows as the dataset's types, and rejects the rows and values that do not fit. Thread-safe. */
final class ChunkTyper {
    private final String dataset;
    private final ReadOptions options;
    private final TypeInference inference;

    /** {@code dataset} is the name by which the user's options refer to the dataset. */
    ChunkTyper(String dataset, ReadOptions options, TypeInference inference) {
        this.dataset = dataset;
        this.options = options;
        this.inference = inference;
    }

    private record Parsed(RawColumn column, ColumnProfile profile, TypedColumn values) {}

    TypedBatch parse(RawBatch asRead, Consumer<Reject> rejects) {
        RawBatch whole = DateTimeColumnPair.addJoined(withTextColumns(asRead), options);
        Map<String, Long> timeVotes =
                TimeColumn.votes(whole, TimeColumn.choose(whole, options, inference.timeColumn()));
        inference.addTimeVotes(timeVotes);
        String timeName = inference.timeColumn().orElse(null);
        RawColumn time = timeName == null ? null : whole.column(timeName).orElse(null);
        Parsed allTimes = time == null ? null : parse(time.asTime(), whole, true);

        BitSet dropped = overlongRows(whole, rejects);
        for (int row = 0; timeName != null && row < whole.rows(); row++) {
            if ((allTimes == null || !allTimes.values.isPresent[row]) && !dropped.get(row)) {
                dropped.set(row);
                rejects.accept(TimeColumn.reject(
                        whole,
                        row,
                        time == null ? timeName : time.name(),
                        allTimes == null || !allTimes.values.hasTexts()
                                ? ""
                                : allTimes.values.texts().text(row),
                        dataset));
            }
        }
        RawBatch batch = whole.without(dropped);
        int timeIndex = time == null ? -1 : whole.columns().indexOf(time);
        List<Parsed> parsed = IntStream.range(0, batch.columns().size())
                .mapToObj(i -> allTimes != null && i == timeIndex
                        ? keptTimes(allTimes, batch, i)
                        : parse(batch.columns().get(i), batch, false))
                .toList();
        List<TypedColumn> values = parsed.stream().map(Parsed::values).toList();
        if (timeIndex >= 0 && options.timeColumn() == null && batch.timeColumn() == null) {
            DateTimeColumnPair.check(batch.columns(), values, timeIndex, options.zone(), batch.locationOf(0));
        }
        TypedColumn times = timeIndex < 0 ? null : values.get(timeIndex);
        rejectStrays(parsed, batch, times, rejects);
        return new TypedBatch(
                batch,
                parsed.stream()
                        .map(each -> new ImportedSegment.Column(
                                ColumnStatistics.of(each.column, each.values, batch),
                                each.column.declared(),
                                each.values.type(),
                                each.profile))
                        .toList(),
                values,
                timeName,
                times,
                timeVotes);
    }

    private RawBatch withTextColumns(RawBatch batch) {
        return batch.withColumns(batch.columns().stream()
                .map(column ->
                        options.textColumns().contains(SqlNames.foldCase(column.name())) ? column.asText() : column)
                .toList());
    }

    private Parsed parse(RawColumn column, RawBatch batch, boolean isTimeColumn) {
        ColumnParser parser = new ColumnParser(column, batch, options);
        ColumnProfile profile = parser.profile();
        inference.add(column.name(), column.declared(), profile);
        ImportedType type = inference.typeOf(column.name(), column.declared());
        // The dataset's type for this column may have been inferred before these values were seen, or before this
        // became the time column. In that case, infer the type from this batch alone.
        if (type.inferredType().fieldType == null
                || (isTimeColumn && (type.isList() || type.inferredType().family != InferredType.Family.TIME))) {
            TypeInference own = new TypeInference(options);
            own.add(column.name(), column.declared(), profile);
            type = own.typeOf(column.name(), column.declared());
        }
        return new Parsed(column, profile, parser.parseAs(type));
    }

    /**
     * Returns the time column without the dropped rows. The profile still counts the dropped rows' times, because they
     * may become valid once another file widens the column's type.
     */
    private Parsed keptTimes(Parsed allTimes, RawBatch kept, int index) {
        return kept.rows() == allTimes.values.isPresent.length
                ? allTimes
                : new Parsed(
                        allTimes.column,
                        allTimes.profile,
                        new ColumnParser(kept.columns().get(index).asTime(), kept, options)
                                .parseAs(allTimes.values.type()));
    }

    private static BitSet overlongRows(RawBatch batch, Consumer<Reject> rejects) {
        int[] bytes = new int[batch.rows()];
        for (RawColumn column : batch.columns()) {
            if (column.values() instanceof TextColumn texts) {
                for (int row = 0; row < bytes.length; row++) {
                    bytes[row] += texts.length(row);
                }
            }
        }
        BitSet overlong = new BitSet();
        IntStream.range(0, bytes.length)
                .filter(row -> bytes[row] > FileSnapshot.MAX_ROW_TEXT_BYTES)
                .forEach(row -> {
                    overlong.set(row);
                    rejects.accept(Reject.ofLine(
                            batch.lineOfRow().applyAsLong(row),
                            "the line's text values add up to more than 1 MB, which is the limit for a record",
                            "",
                            batch.textOfRow().apply(row)));
                });
        return overlong;
    }

    private static void rejectStrays(
            List<Parsed> columns, RawBatch batch, @Nullable TypedColumn times, Consumer<Reject> rejects) {
        columns.stream()
                .flatMap(each -> each.values.strays.stream().mapToObj(index -> {
                    int row = each.values.rowOf(index);
                    String value = each.values.texts().text(index);
                    return new Reject(
                            batch.lineOfRow().applyAsLong(row),
                            "column " + Failure.quote(each.column.name()) + " holds " + Failure.quote(value)
                                    + ", which is not " + each.values.inferredType.inWords(),
                            "To keep the column as text, pass --text-column " + each.column.name() + ".",
                            value,
                            false,
                            times == null ? null : Math.floorDiv(times.low[row], 1_000_000));
                }))
                .sorted(Comparator.comparingLong(Reject::line))
                .forEach(rejects);
    }
}
