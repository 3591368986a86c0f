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
    private final Map<String, Map<List<Kind>, Finding>> findings = new HashMap<>();

    /** A kind, and the value that fitted none before it. */
    record Finding(Kind kind, String place, String value) {
        SetupException problem(String column, String what) {
            return new SetupException(
                    place + ": column " + Failure.quote(column) + " holds " + Failure.quote(value) + ", " + what);
        }
    }

    synchronized Kinds copy() {
        Kinds copy = new Kinds();
        findings.forEach((column, known) -> copy.findings.put(column, new HashMap<>(known)));
        return copy;
    }

    /** Files of different formats must come to one type for the column. */
    synchronized Kind of(String column, List<Kind> allowed) {
        Map<List<Kind>, Finding> known = known(column);
        Finding own = known.computeIfAbsent(allowed, first -> new Finding(first.get(0), "", ""));
        Finding furthest = furthest(column);
        if (own.kind == Kind.EMPTY
                || own.kind.type == furthest.kind.type
                || (own.kind == Kind.MARKED && furthest.kind != Kind.TEXT)) {
            return own.kind;
        }
        Kind kind = allowed.stream()
                .filter(next -> next.type == furthest.kind.type || next.compareTo(furthest.kind) > 0)
                .findFirst()
                .orElse(own.kind);
        known.put(allowed, new Finding(kind, furthest.place, furthest.value));
        return kind;
    }

    synchronized void moveOn(Cell cell, Finding finding) {
        known(cell.name())
                .merge(cell.kinds(), finding, (before, now) -> now.kind.compareTo(before.kind) > 0 ? now : before);
    }

    synchronized Finding furthest(String column) {
        return Collections.max(
                known(column).values(),
                Comparator.comparing(Finding::kind).thenComparing(finding -> !finding.place.isEmpty()));
    }

    synchronized Optional<Finding> unsure(String column) {
        return known(column).values().stream()
                .filter(finding -> finding.kind == Kind.UNSURE_DATE || finding.kind == Kind.UNSURE_NUMBER)
                .findFirst();
    }

    private Map<List<Kind>, Finding> known(String column) {
        return findings.computeIfAbsent(Names.key(column), first -> new HashMap<>());
    }
}
