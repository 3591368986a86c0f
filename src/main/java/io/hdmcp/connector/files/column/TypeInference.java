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
 * Decides the types of a dataset's columns, and its time column, from the profiles of all its rows. While an import
 * runs, it decides from those that it has seen. Rows that were read under a decision that has since changed are imported again.
 * Any thread may use it.
 */
public final class TypeInference {
    /** The key under which rows vote for having no time column. */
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

    /** {@code votes} has the number of rows that would by themselves have each time column, by its folded name. */
    public synchronized void addTimeVotes(Map<String, Long> votes) {
        if (!isFinal) {
            votes.forEach((column, rows) -> timeVotes.merge(column, rows, Long::sum));
        }
    }

    /** Its folded name. A stray line with a time does not give a list a time column, which would make windows cut it. */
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
            // One date such as 01/02/2026 among many clear ones is set aside, and does not put them all in doubt.
            type = type == InferredType.AMBIGUOUS_DATE && 100 * all.doubtful() <= all.total()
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
        // In a few rows, only the name can say that the one odd value is a mistake.
        boolean isExpected = family == InferredType.Family.ADDRESS
                ? ColumnNames.isAddress(column)
                : ColumnNames.isPort(column)
                        || ColumnNames.isQuantity(column)
                        || (!ColumnNames.isLabel(column) && all.doubtful() == 0);
        return isTrusted
                || 100 * strays <= total
                || (isExpected && strays < commonest.values() && strays <= Reject.maxTolerated(total));
    }

    /** Files of different formats come to one SQL type, but each parses its values in its own way. */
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

    /** A value that could be read in two ways, if the column has one. */
    public synchronized Optional<Evidence> ambiguity(String column) {
        return profilesOf(column).entrySet().stream()
                .flatMap(own -> Stream.of(typeOf(column, own.getKey()).inferredType())
                        .filter(InferredType::isAmbiguous)
                        .flatMap(type -> own.getValue().evidenceOf(type.family).stream()))
                .findFirst();
    }

    /** For a column that has become text, a value that fitted no other type. */
    public synchronized Optional<Evidence> firstStray(String column) {
        return profileOf(column)
                .evidenceOf(InferredType.Family.TEXT)
                .filter(stray -> !stray.value().isEmpty());
    }

    public synchronized boolean obeysDecimalMark(String column) {
        return !profilesOf(column).containsKey(DeclaredType.JSON_VALUE);
    }

    /** Whether its name and most of its values say that it holds addresses, and nothing says that it is text. */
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
