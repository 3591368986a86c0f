package io.hdmcp.connector.files.column;

import io.hdmcp.config.ReadOptions;
import io.hdmcp.model.SqlNames;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides a dataset's column types and time column from the profiles of all its rows. During an import, decisions are
 * based on the profiles added so far, and rows that were read under a decision that later changes are imported again.
 * Thread-safe.
 */
public final class TypeInference {
    /** The key in {@link #addTimeVotes} that counts the rows that have no time column. */
    public static final String NO_TIME = "";

    private final ReadOptions options;
    private final Map<String, Map<DeclaredType, ColumnProfile>> profiles = new HashMap<>();
    private final Map<String, Map<DeclaredType, ImportedType>> decided = new HashMap<>();
    private final Map<String, Long> timeVotes = new TreeMap<>();
    private boolean isFinal;

    public TypeInference(ReadOptions options) {
        this.options = options;
    }

    /** Ignores what is added from now on, because rows that are imported again have been counted already. */
    public synchronized TypeInference finish() {
        isFinal = true;
        return this;
    }

    public synchronized void add(String column, DeclaredType declared, ColumnProfile profile) {
        if (!isFinal) {
            profiles.computeIfAbsent(SqlNames.foldCase(column), first -> new EnumMap<>(DeclaredType.class))
                    .merge(declared, profile, ColumnProfile::merge);
            decided.remove(SqlNames.foldCase(column));
        }
    }

    /** Adds a batch's votes, which map the folded name of a time column to the number of rows that would choose it. */
    public synchronized void addTimeVotes(Map<String, Long> votes) {
        if (!isFinal) {
            votes.forEach((column, rows) -> timeVotes.merge(column, rows, Long::sum));
        }
    }

    /**
     * Returns the folded name of the time column, or empty if there is none. A few stray lines with a time are not
     * enough, because a list that gained a time column would wrongly be filtered by each query's window.
     */
    public synchronized Optional<String> timeColumn() {
        long total = timeVotes.values().stream().mapToLong(rows -> rows).sum();
        return timeVotes.entrySet().stream()
                .filter(vote -> !vote.getKey().equals(NO_TIME))
                .max(Map.Entry.comparingByValue())
                .filter(vote -> options.timeColumn() != null
                        || 2 * vote.getValue() >= total
                        || vote.getValue() > Reject.maxTolerated(total))
                .map(Map.Entry::getKey);
    }

    public synchronized ImportedType typeOf(String column, DeclaredType declared) {
        return decided.computeIfAbsent(SqlNames.foldCase(column), first -> new EnumMap<>(DeclaredType.class))
                .computeIfAbsent(declared, first -> decide(column, declared));
    }

    private ImportedType decide(String column, DeclaredType declared) {
        ColumnProfile all = profileOf(column);
        ColumnProfile.Count commonest = all.commonest().orElse(null);
        InferredType type;
        if (commonest != null && !all.needsText() && toleratesStrays(column, commonest, all)) {
            type = narrowed(
                    commonest.widest().inferredType(),
                    declared,
                    profilesOf(column).get(declared));
            // A rare date such as 01/02/2026 among many unambiguous ones is rejected, rather than making the whole
            // column ambiguous.
            type = type == InferredType.AMBIGUOUS_DATE && 100 * all.ambiguousCount() <= all.total()
                    ? InferredType.TIME
                    : type;
        } else if (all.total() > 0
                || all.needsText()
                || all.isList()
                || profilesOf(column).containsKey(DeclaredType.PLAIN_STRING)) {
            type = InferredType.TEXT;
        } else {
            type = all.families().isEmpty() ? InferredType.EMPTY : InferredType.NULL_MARKERS;
        }
        return new ImportedType(type, all.isList());
    }

    private boolean toleratesStrays(String column, ColumnProfile.Count commonest, ColumnProfile all) {
        long total = all.total();
        InferredType.Family family = commonest.widest().inferredType().family;
        long strays = total - commonest.values();
        boolean isTrusted = profilesOf(column).keySet().stream()
                .allMatch(declared ->
                        declared.isTrusted() && declared.candidates(options).get(0).family == family);
        // With few rows, only the column's name can show that a single odd value is a mistake.
        boolean isExpected = family == InferredType.Family.ADDRESS
                ? ColumnNames.isAddress(column)
                : ColumnNames.isPort(column)
                        || ColumnNames.isQuantity(column)
                        || (!ColumnNames.isLabel(column) && all.ambiguousCount() == 0);
        return isTrusted
                || 100 * strays <= total
                || (isExpected && strays < commonest.values() && strays <= Reject.maxTolerated(total));
    }

    /**
     * Returns the type to parse with under one declared type. All files must produce the same SQL type as
     * {@code widest}, but each format parses its values in its own way.
     */
    private InferredType narrowed(InferredType widest, DeclaredType declared, @Nullable ColumnProfile own) {
        return Stream.of(
                        Stream.ofNullable(own)
                                .flatMap(profile -> profile.evidenceOf(widest.family).stream())
                                .map(Evidence::inferredType),
                        declared.candidates(options).stream().filter(type -> !type.isAmbiguous()),
                        DeclaredType.JSON_VALUE.candidates(options).stream())
                .flatMap(types -> types)
                .filter(type -> type.fieldType == widest.fieldType)
                .findFirst()
                .orElseThrow();
    }

    /** Returns a value that could be read in two ways, if the column's type is ambiguous. */
    public synchronized Optional<Evidence> ambiguity(String column) {
        return profilesOf(column).entrySet().stream()
                .flatMap(own -> Stream.of(typeOf(column, own.getKey()).inferredType())
                        .filter(InferredType::isAmbiguous)
                        .flatMap(type -> own.getValue().evidenceOf(type.family).stream()))
                .findFirst();
    }

    /** Returns a value that fitted no type but text, if there is one. It shows why a column became text. */
    public synchronized Optional<Evidence> firstStray(String column) {
        return profileOf(column)
                .evidenceOf(InferredType.Family.TEXT)
                .filter(stray -> !stray.value().isEmpty());
    }

    public synchronized boolean obeysDecimalMark(String column) {
        return !profilesOf(column).containsKey(DeclaredType.JSON_VALUE);
    }

    /** Whether the column's name and most of its values indicate addresses, and no value requires it to be text. */
    public synchronized boolean isMeantForAddresses(String column) {
        ColumnProfile all = profileOf(column);
        ColumnProfile.Count addresses = all.families().get(InferredType.Family.ADDRESS);
        return ColumnNames.isAddress(column)
                && !all.needsText()
                && addresses != null
                && 2 * addresses.values() > all.total();
    }

    private ColumnProfile profileOf(String column) {
        return profilesOf(column).values().stream()
                .reduce(new ColumnProfile(Map.of(), 0, 0, 0, false), ColumnProfile::merge);
    }

    private Map<DeclaredType, ColumnProfile> profilesOf(String column) {
        return profiles.getOrDefault(SqlNames.foldCase(column), Map.of());
    }
}
