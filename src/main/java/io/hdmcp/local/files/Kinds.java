package io.hdmcp.local.files;

import io.hdmcp.failure.Failure;
import io.hdmcp.failure.SetupException;
import io.hdmcp.schema.Names;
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
final class Kinds {
    /** By column, and then by what the column's format allows. */
    private final Map<String, Map<List<Kind>, Finding>> evidenceByColumn = new HashMap<>();

    /** A kind, and the value that fitted none before it. */
    record Finding(Kind inferredType, String location, String value) {
        SetupException error(String column, String what) {
            return new SetupException(
                    location + ": column " + Failure.quote(column) + " holds " + Failure.quote(value) + ", " + what);
        }
    }

    synchronized Kinds copy() {
        Kinds copy = new Kinds();
        evidenceByColumn.forEach((column, known) -> copy.evidenceByColumn.put(column, new HashMap<>(known)));
        return copy;
    }

    /** Files of different formats must come to one type for the column. */
    synchronized Kind typeOf(String column, List<Kind> allowed) {
        Map<List<Kind>, Finding> known = evidenceFor(column);
        Finding own = known.computeIfAbsent(allowed, first -> new Finding(first.get(0), "", ""));
        Finding widest = widest(column);
        if (own.inferredType == Kind.EMPTY
                || own.inferredType.fieldType == widest.inferredType.fieldType
                || (own.inferredType == Kind.NULL_MARKERS && widest.inferredType != Kind.TEXT)) {
            return own.inferredType;
        }
        Kind inferredType = allowed.stream()
                .filter(next ->
                        next.fieldType == widest.inferredType.fieldType || next.compareTo(widest.inferredType) > 0)
                .findFirst()
                .orElse(own.inferredType);
        known.put(allowed, new Finding(inferredType, widest.location, widest.value));
        return inferredType;
    }

    synchronized void widen(Cell source, Finding evidence) {
        evidenceFor(source.name())
                .merge(
                        source.candidateTypes(),
                        evidence,
                        (before, now) -> now.inferredType.compareTo(before.inferredType) > 0 ? now : before);
    }

    synchronized Finding widest(String column) {
        return Collections.max(
                evidenceFor(column).values(),
                Comparator.comparing(Finding::inferredType).thenComparing(evidence -> !evidence.location.isEmpty()));
    }

    synchronized Optional<Finding> ambiguity(String column) {
        return evidenceFor(column).values().stream()
                .filter(evidence ->
                        evidence.inferredType == Kind.AMBIGUOUS_DATE || evidence.inferredType == Kind.AMBIGUOUS_NUMBER)
                .findFirst();
    }

    private Map<List<Kind>, Finding> evidenceFor(String column) {
        return evidenceByColumn.computeIfAbsent(Names.foldCase(column), first -> new HashMap<>());
    }
}
