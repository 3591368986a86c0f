package io.hdmcp.model.filter;

import static java.util.Objects.requireNonNullElseGet;

import io.hdmcp.model.Field;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A conjunction: a record matches when each listed field has a value in that field's set. Unrestricted fields are
 * omitted.
 */
public record Clause(Map<Field, ValueSet> values) implements Serializable {
    static final Clause ALWAYS = new Clause(Map.of());

    public ValueSet valuesOf(Field field) {
        return requireNonNullElseGet(values.get(field), () -> FieldDomain.of(field));
    }

    public Clause with(Field field, ValueSet allowed) {
        Map<Field, ValueSet> changed = new LinkedHashMap<>(values);
        if (allowed.equals(FieldDomain.of(field))) {
            changed.remove(field);
        } else {
            changed.put(field, allowed);
        }
        return new Clause(changed);
    }

    public Clause without(Field field) {
        return with(field, FieldDomain.of(field));
    }

    Clause and(Clause other) {
        Map<Field, ValueSet> both = new LinkedHashMap<>(values);
        other.values.forEach((field, allowed) -> both.merge(field, allowed, ValueSet::intersect));
        return new Clause(both);
    }

    boolean isSatisfiable() {
        return values.values().stream().noneMatch(ValueSet::isEmpty);
    }

    boolean implies(Clause other) {
        return other.values.entrySet().stream()
                .allMatch(entry -> entry.getValue().containsAll(valuesOf(entry.getKey())));
    }

    /** Returns clauses whose union matches the records that this clause matches and {@code other} does not. */
    List<Clause> minus(Clause other) {
        if (!and(other).isSatisfiable()) {
            return List.of(this);
        }
        List<Clause> pieces = new ArrayList<>();
        Clause rest = this;
        for (Map.Entry<Field, ValueSet> entry : other.values.entrySet()) {
            Field field = entry.getKey();
            pieces.add(rest.with(field, valuesOf(field).minus(entry.getValue())));
            rest = rest.with(field, valuesOf(field).intersect(entry.getValue()));
        }
        return pieces.stream().filter(Clause::isSatisfiable).toList();
    }
}
