package io.hdmcp.connector.files.column;

import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The kind of each of a dataset's columns, by the values met so far. A kind only moves on, and what was read as an
 * earlier one is then read again, so the outcome does not depend on the order. Any thread may use it.
 */
public final class TypeInference {
    /** By column, and then by what the column's format allows. */
    private final Map<String, Map<List<InferredType>, Evidence>> evidenceByColumn = new HashMap<>();

    /** A kind, and the value that fitted none before it. */
    public record Evidence(InferredType inferredType, String location, String value) {
        /** More than a message quotes. */
        private static final int MAX_VALUE_CHARACTERS = 256;

        public Evidence {
            value = value.substring(0, Math.min(value.length(), MAX_VALUE_CHARACTERS));
        }

        public SetupException error(String column, String what) {
            return new SetupException(
                    location + ": column " + Failure.quote(column) + " holds " + Failure.quote(value) + ", " + what);
        }
    }

    public synchronized TypeInference copy() {
        TypeInference copy = new TypeInference();
        evidenceByColumn.forEach((column, known) -> copy.evidenceByColumn.put(column, new HashMap<>(known)));
        return copy;
    }

    /** Files of different formats must come to one type for the column. */
    public synchronized InferredType typeOf(String column, List<InferredType> allowed) {
        Map<List<InferredType>, Evidence> known = evidenceFor(column);
        Evidence own = known.computeIfAbsent(allowed, first -> new Evidence(first.get(0), "", ""));
        Evidence widest = widest(column);
        if (own.inferredType == InferredType.EMPTY
                || own.inferredType.fieldType == widest.inferredType.fieldType
                || (own.inferredType == InferredType.NULL_MARKERS && widest.inferredType != InferredType.TEXT)) {
            return own.inferredType;
        }
        InferredType inferredType = allowed.stream()
                .filter(next ->
                        next.fieldType == widest.inferredType.fieldType || next.compareTo(widest.inferredType) > 0)
                .findFirst()
                .orElse(own.inferredType);
        known.put(allowed, new Evidence(inferredType, widest.location, widest.value));
        return inferredType;
    }

    public synchronized void widen(String column, List<InferredType> allowed, Evidence evidence) {
        evidenceFor(column)
                .merge(
                        allowed,
                        evidence,
                        (before, now) -> now.inferredType.compareTo(before.inferredType) > 0 ? now : before);
    }

    public synchronized Evidence evidenceOf(ColumnSource source) {
        return evidenceFor(source.name())
                .getOrDefault(
                        source.candidateTypes(),
                        new Evidence(source.candidateTypes().get(0), "", ""));
    }

    public synchronized Evidence widest(String column) {
        return Collections.max(
                evidenceFor(column).values(),
                Comparator.comparing(Evidence::inferredType).thenComparing(evidence -> !evidence.location.isEmpty()));
    }

    public synchronized Optional<Evidence> ambiguity(String column) {
        return evidenceFor(column).values().stream()
                .filter(evidence -> evidence.inferredType == InferredType.AMBIGUOUS_DATE
                        || evidence.inferredType == InferredType.AMBIGUOUS_NUMBER)
                .findFirst();
    }

    private Map<List<InferredType>, Evidence> evidenceFor(String column) {
        return evidenceByColumn.computeIfAbsent(SqlNames.foldCase(column), first -> new HashMap<>());
    }
}
