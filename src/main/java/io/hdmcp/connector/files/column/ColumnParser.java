package io.hdmcp.connector.files.column;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.model.FieldType;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Parses one column of one batch in two steps: {@link #profile} finds which types its values fit, and {@link #parseAs}
 * converts them to the type chosen for the whole dataset.
 */
public final class ColumnParser {
    private static final int SAMPLE_SIZE = 15;

    public final RawColumn column;

    private final RawBatch batch;

    private final TimeParser times;
    private final List<InferredType> candidates;
    private final @Nullable ListElements list;
    /**
     * The values as {@link #profile} parsed them. They are reused if the dataset has the same type, as it usually does.
     */
    private @Nullable TypedColumn parsed;

    public ColumnParser(RawColumn column, RawBatch batch, ReadOptions options) {
        this.column = column;
        this.batch = batch;

        this.times = new TimeParser(
                options,
                column.declared().isTime() || ColumnNames.isInstant(column.name()),
                column.declared() == DeclaredType.DAY_FIRST_12_HOUR_TIME);
        boolean isWhole = !column.declared().isTrusted() && ColumnNames.isWholeNumber(column.name());
        this.candidates = column.declared().candidates(options).stream()
                .filter(type -> !isWhole || type.fieldType != FieldType.DOUBLE)
                .toList();
        this.list =
                column.values() instanceof TextColumn texts && !texts.lists.isEmpty() ? ListElements.of(texts) : null;
    }

    public ColumnProfile profile() {
        Map<InferredType.Family, ColumnProfile.Count> families = new EnumMap<>(InferredType.Family.class);
        if (column.values() instanceof TypedColumn typed) {
            parsed = typed;
            families.put(
                    typed.inferredType.family,
                    new ColumnProfile.Count(typed.presentCount(), new Evidence(typed.inferredType, "", "")));
            return new ColumnProfile(families, 0, typed.presentCount(), 0, false);
        }
        TextColumn texts = list == null ? column.texts() : list.elements;
        int[] rows = texts.rowsWithValues();
        InferredType.Family family = familyOf(texts, rows);
        boolean needsText = column.declared() == DeclaredType.TEXT;
        if (family == InferredType.Family.TEXT) {
            int example = sample(rows)
                    .filter(row -> firstFit(candidates, texts, row) == InferredType.TEXT)
                    .findFirst()
                    .orElse(-1);
            families.put(family, new ColumnProfile.Count(rows.length, evidence(InferredType.TEXT, texts, example)));
            needsText |= column.declared() == DeclaredType.MIXED;
        } else if (family != InferredType.Family.NONE) {
            needsText = parseInFamily(family, texts, families);
        } else if (IntStream.range(0, texts.rows()).anyMatch(texts::isNullMarker)) {
            families.put(family, new ColumnProfile.Count(0, new Evidence(InferredType.NULL_MARKERS, "", "")));
        }
        long lists = column.texts().lists.cardinality();
        return new ColumnProfile(
                families,
                column.isList() ? Math.max(1, lists) : lists,
                list == null ? rows.length : column.valueCount() - lists,
                doubtfulCount(),
                needsText);
    }

    private long doubtfulCount() {
        TypedColumn values = parsed;
        if (values == null) {
            return 0;
        }
        if (values.inferredType == InferredType.AMBIGUOUS_DATE) {
            return (long) parseWhatFits(new ImportedType(InferredType.TIME, list != null))
                            .strays
                            .cardinality()
                    - values.strays.cardinality();
        }
        return values.inferredType.family == InferredType.Family.NUMBER
                ? values.strays.stream()
                        .filter(row -> isCode(values.texts().text(row)))
                        .count()
                : 0;
    }

    private static boolean isCode(String text) {
        return text.matches("0\\d+|\\d{39,}");
    }

    /**
     * Whether most values are formatted dates or times. Unix times do not count, because they could be any other
     * number.
     */
    boolean holdsWrittenTimes() {
        if (!(column.values() instanceof TextColumn texts) || column.declared().isTrusted()) {
            return column.declared().isTime() && !column.isList();
        }
        List<InferredType.Family> found = sample(texts.rowsWithValues())
                .filter(row -> !texts.text(row).matches("\\d+"))
                .mapToObj(row -> firstFit(candidates, texts, row).family)
                .toList();
        return 2 * Collections.frequency(found, InferredType.Family.TIME) > found.size();
    }

    /**
     * Chooses the column's family from a sample, because trying every type on every value of a text column would be
     * slow.
     */
    private InferredType.Family familyOf(TextColumn texts, int[] rows) {
        if (column.declared().isTrusted()) {
            return candidates.isEmpty() ? InferredType.Family.TEXT : candidates.get(0).family;
        }
        if (rows.length == 0) {
            return InferredType.Family.NONE;
        }
        Map<InferredType.Family, List<Integer>> sampled = sample(rows)
                .boxed()
                .collect(Collectors.groupingBy(
                        row -> firstFit(candidates, texts, row).family, TreeMap::new, Collectors.toList()));
        return sampled.entrySet().stream()
                .filter(found -> found.getKey() != InferredType.Family.TEXT
                        && 3 * found.getValue().size() >= Math.min(SAMPLE_SIZE, rows.length))
                .max(Comparator.comparingInt(found -> found.getValue().size()))
                .map(found -> found.getKey() == InferredType.Family.NUMBER
                                && times.areUnixTimes(found.getValue().stream()
                                        .map(texts::text)
                                        .toList())
                        ? InferredType.Family.TIME
                        : found.getKey())
                .orElse(InferredType.Family.TEXT);
    }

    private static IntStream sample(int[] rows) {
        int size = Math.min(SAMPLE_SIZE, rows.length);
        return IntStream.range(0, size).map(i -> rows[(int) ((long) i * rows.length / size)]);
    }

    /**
     * Counts the values that fit the family, and the strays. Returns whether any stray requires the column to be text.
     */
    private boolean parseInFamily(
            InferredType.Family family, TextColumn texts, Map<InferredType.Family, ColumnProfile.Count> counts) {
        List<InferredType> types =
                candidates.stream().filter(type -> type.family == family).toList();
        Evidence widest = new Evidence(types.get(0), "", "");
        TypedColumn values = new TypedColumn(types.get(0), texts, list);
        for (int row = values.parse(0, times); row < texts.rows(); ) {
            InferredType wider =
                    firstFit(types.subList(types.indexOf(values.inferredType) + 1, types.size()), texts, row);
            if (wider == InferredType.TEXT) {
                values.strays.set(row);
                row = values.parse(row + 1, times);
            } else {
                widest = evidence(wider, texts, row);
                values = new TypedColumn(wider, texts, list);
                row = values.parse(0, times);
            }
        }
        parsed = values;
        // In a time column, 0 means "not set". Zeros are not counted as numbers, or they could outvote the real times.
        long count = family == InferredType.Family.NUMBER && times.takesNumbers
                ? LongStream.of(values.low).filter(value -> value != 0).count()
                : values.presentCount();
        counts.put(family, new ColumnProfile.Count(count, widest));
        if (!values.strays.isEmpty()) {
            counts.put(
                    InferredType.Family.TEXT,
                    new ColumnProfile.Count(
                            values.strays.cardinality(),
                            evidence(InferredType.TEXT, texts, values.strays.nextSetBit(0))));
        }
        return !column.declared().isTrusted()
                && values.strays.stream().anyMatch(row -> isMeantAsText(family, texts.text(row)));
    }

    private boolean isMeantAsText(InferredType.Family family, String stray) {
        return column.declared() == DeclaredType.MIXED
                || switch (family) {
                    case NUMBER -> isCode(stray) && ColumnNames.isCode(column.name());
                    case ADDRESS ->
                        (AddressParser.isPrefix(stray) && !ColumnNames.isEndpoint(column.name()))
                                || (AddressParser.isHostNameOrMac(stray) && !ColumnNames.isAddress(column.name()));
                    default -> false;
                };
    }

    private InferredType firstFit(List<InferredType> types, TextColumn texts, int row) {
        return types.stream()
                .filter(type -> new TypedColumn(type, texts.select(row), null).parse(0, times) > 0)
                .findFirst()
                .orElse(InferredType.TEXT);
    }

    /**
     * {@code row} indexes {@code texts}, which for a list column are its elements. A negative row means no example
     * value.
     */
    private Evidence evidence(InferredType type, TextColumn texts, int row) {
        return row < 0
                ? new Evidence(type, "", "")
                : new Evidence(type, batch.locationOf(list == null ? row : list.rowOf(row)), texts.text(row));
    }

    /**
     * Parses the column as {@code type}, and must be called after {@link #profile}. A value that does not fit becomes
     * NULL, and is marked in {@link TypedColumn#strays}.
     */
    public TypedColumn parseAs(ImportedType type) {
        TypedColumn values = parsed != null && parsed.type().equals(type) ? parsed : parseWhatFits(type);
        refuseRivalSpellings(values);
        return values;
    }

    private TypedColumn parseWhatFits(ImportedType type) {
        ListElements elements = !type.isList() ? null : list != null ? list : ListElements.of(column.texts());
        TypedColumn values =
                new TypedColumn(type.inferredType(), elements == null ? column.texts() : elements.elements, elements);
        for (int row = values.parse(0, times); row < values.isPresent.length; row = values.parse(row + 1, times)) {
            values.strays.set(row);
        }
        return values;
    }

    /**
     * Throws if the column mixes conflicting notations, such as 13/01/2026 and 01/13/2026. Neither value can be dropped
     * as a stray, because either could be the wrong one.
     */
    private void refuseRivalSpellings(TypedColumn values) {
        InferredType type = values.inferredType;
        List<InferredType> narrower = candidates.stream()
                .filter(other -> other.family == type.family
                        && other.compareTo(type) < 0
                        && !other.isAmbiguous()
                        && !type.isAmbiguous())
                .toList();
        values.strays.stream()
                .filter(row -> firstFit(narrower, values.texts(), row) != InferredType.TEXT)
                .findFirst()
                .ifPresent(row -> {
                    throw new Evidence(
                                    type,
                                    batch.locationOf(values.rowOf(row)),
                                    values.texts().text(row))
                            .error(
                                    column.name(),
                                    type.family == InferredType.Family.TIME
                                            ? "whose day and month are not in the order of the others. Pass --date-order dmy or --date-order mdy."
                                            : "which cannot be read as the same type of number as the column's other values. Pass "
                                                    + (type == InferredType.COMMA_DECIMAL
                                                            ? "--decimal-mark . or --decimal-mark , or "
                                                            : "")
                                                    + "--text-column " + column.name() + ".");
                });
    }
}
