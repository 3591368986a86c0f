package io.hdmcp.model.filter;

import io.hdmcp.model.Field;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A condition on a dataset's records, which a record passes when it matches any of the clauses. A filter that would
 * have too many clauses is widened, so it may pass extra records but never drops a matching one.
 */
public record Filter(List<Clause> clauses) implements Serializable {
    public static final Filter ALL = new Filter(List.of(Clause.ALWAYS));
    public static final Filter NONE = new Filter(List.of());

    private static final int MAX_CLAUSES = 256;

    /** Limits the work of {@link #implies}, which can otherwise take exponential time. */
    private static final int MAX_IMPLICATION_STEPS = 100_000;

    public static Filter where(Field field, ValueSet values) {
        return of(List.of(Clause.ALWAYS.with(field, values.intersect(FieldDomain.of(field)))));
    }

    /** Returns the union of the clauses, merging those that differ in only one field. */
    public static Filter of(List<Clause> clauses) {
        List<Clause> merged =
                clauses.stream().filter(Clause::isSatisfiable).distinct().toList();
        for (Field field : fieldsOf(merged)) {
            Map<Clause, List<ValueSet>> byRest = new LinkedHashMap<>();
            merged.forEach(clause -> byRest.computeIfAbsent(clause.without(field), rest -> new ArrayList<>())
                    .add(clause.valuesOf(field)));
            if (byRest.size() < merged.size()) {
                merged = byRest.entrySet().stream()
                        .map(group -> group.getKey().with(field, ValueSet.union(group.getValue())))
                        .toList();
            }
        }
        if (merged.contains(Clause.ALWAYS)) {
            return ALL;
        }
        return merged.size() > MAX_CLAUSES ? new Filter(merged).boundingClause() : new Filter(merged);
    }

    public static Filter anyOf(List<Filter> filters) {
        return of(filters.stream().flatMap(filter -> filter.clauses.stream()).toList());
    }

    public static Filter allOf(List<Filter> filters) {
        return filters.stream().reduce(ALL, Filter::and);
    }

    public Filter and(Filter other) {
        if (clauses.size() * other.clauses.size() > MAX_CLAUSES) {
            return clauses.size() > other.clauses.size() ? boundingClause().and(other) : and(other.boundingClause());
        }
        return of(clauses.stream()
                .flatMap(clause -> other.clauses.stream().map(clause::and))
                .toList());
    }

    public Filter map(UnaryOperator<Clause> change) {
        return of(clauses.stream().map(change).toList());
    }

    /** Returns the narrowest single-clause filter that passes every record that this filter passes. */
    public Filter boundingClause() {
        Clause bounding = Clause.ALWAYS;
        for (Field field : fieldsOf(clauses)) {
            bounding = bounding.with(field, valuesOf(field));
        }
        return clauses.isEmpty() ? NONE : new Filter(List.of(bounding));
    }

    /** Returns the values that the field can have in a record that passes. */
    public ValueSet valuesOf(Field field) {
        return ValueSet.union(
                clauses.stream().map(clause -> clause.valuesOf(field)).toList());
    }

    /**
     * Returns whether every record that passes this filter also passes {@code other}. Returns false if deciding would
     * take too long.
     */
    public boolean implies(Filter other) {
        List<Clause> uncovered = clauses.stream()
                .filter(clause -> other.clauses.stream().noneMatch(clause::implies))
                .toList();
        int steps = 0;
        for (Clause cover : other.clauses) {
            steps += uncovered.size();
            if (steps > MAX_IMPLICATION_STEPS) {
                return false;
            }
            uncovered = uncovered.stream()
                    .flatMap(clause -> clause.minus(cover).stream())
                    .toList();
        }
        return uncovered.isEmpty();
    }

    public boolean testsFieldOtherThan(@Nullable Field field) {
        return fieldsOf(clauses).stream().anyMatch(tested -> !tested.equals(field));
    }

    public boolean passesAll() {
        return equals(ALL);
    }

    private static List<Field> fieldsOf(List<Clause> clauses) {
        return clauses.stream()
                .flatMap(clause -> clause.values().keySet().stream())
                .distinct()
                .toList();
    }

    /** Returns the filter as SQL, which a follow-up query can use as its WHERE clause. */
    @Override
    public String toString() {
        return FilterSqlWriter.of(this);
    }
}
