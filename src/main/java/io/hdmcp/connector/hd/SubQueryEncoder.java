package io.hdmcp.connector.hd;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.filter.Clause;
import io.hdmcp.model.filter.FieldDomain;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.model.filter.ValueSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Encodes a filter as the sub-queries of a select. A sub-query tests only one range of each field, so a list of values
 * needs one sub-query per value.
 */
final class SubQueryEncoder {
    /** Keeps a request within a Proxy's size limit. Each sub-query holds six record-sized values in hex. */
    private static final int MAX_HEX_CHARACTERS = 4 << 20;

    private final Dataset dataset;

    SubQueryEncoder(Dataset dataset) {
        this.dataset = dataset;
    }

    /**
     * Returns a filter that fits in one select, and passes everything in {@code wanted} and as little else as it can.
     */
    Filter widenToFit(Filter wanted) {
        long limit =
                Math.max(1, Math.min(WireLimits.MAX_SUB_QUERIES, MAX_HEX_CHARACTERS / (12L * dataset.recordBytes())));
        Filter filter = wanted.map(this::withoutUnsupportedConditions);
        while (filter.clauses().stream().mapToDouble(this::subQueryCount).sum() > limit) {
            double largest = filter.clauses().stream()
                    .mapToDouble(this::subQueryCount)
                    .max()
                    .orElseThrow();
            filter = largest == 1
                    ? filter.boundingClause()
                    : filter.map(clause -> subQueryCount(clause) == largest ? widened(clause) : clause);
        }
        return filter;
    }

    /**
     * Drops the conditions that a Storage Node cannot test. A node sees only the offset of a compressed time, but a
     * condition on the dataset's time field is kept because it chooses the batches. A node sees only the length and
     * checksum of a long text, so a test for inequality could wrongly drop a text whose checksum collides.
     */
    private Clause withoutUnsupportedConditions(Clause clause) {
        return clause.values().keySet().stream()
                .filter(field -> field.type() == FieldType.TEXT
                        ? FieldDomain.listedTexts(clause.valuesOf(field)).isEmpty()
                        : field.offsetUnit() != null && !field.equals(dataset.timeField()))
                .reduce(clause, Clause::without, (one, other) -> one);
    }

    private double subQueryCount(Clause clause) {
        return testedFields(clause).stream()
                .mapToDouble(field -> singleRanges(field, clause).size())
                .reduce(1, (a, b) -> a * b);
    }

    private Clause widened(Clause clause) {
        Field field = Collections.max(
                testedFields(clause),
                Comparator.comparingInt(each -> singleRanges(each, clause).size()));
        ValueSet values = clause.valuesOf(field);
        // A condition on text is dropped instead of widened, because a range of strings could not be shown as SQL.
        return field.sqlType() == SqlType.VARCHAR || values.ranges().size() == 1
                ? clause.without(field)
                : clause.with(field, values.widenedToRangeCount(values.ranges().size() * 7 / 8));
    }

    private static List<Field> testedFields(Clause clause) {
        return clause.values().keySet().stream()
                .filter(field -> field.offsetUnit() == null)
                .toList();
    }

    private static List<ValueSet> singleRanges(Field field, Clause clause) {
        ValueSet values = clause.valuesOf(field);
        return Stream.concat(
                        field.type() == FieldType.TEXT
                                ? FieldDomain.listedTexts(values).orElseThrow().stream()
                                        .map(FieldDomain::equalTo)
                                : values.ranges().stream().map(range -> new ValueSet(List.of(range), false)),
                        Stream.of(ValueSet.NULL).filter(values::containsAll))
                .toList();
    }

    /**
     * Returns the sub-queries, or an empty array if every record of the chosen batches passes. The filter must be a
     * result of {@link #widenToFit}.
     */
    ArrayNode encode(Filter filter) {
        ArrayNode subQueries = Json.array();
        for (Clause clause : filter.clauses()) {
            if (testedFields(clause).isEmpty()) {
                return Json.array();
            }
            List<Clause> simple = List.of(clause);
            for (Field field : testedFields(clause)) {
                simple = simple.stream()
                        .flatMap(each -> singleRanges(field, clause).stream().map(piece -> each.with(field, piece)))
                        .toList();
            }
            for (Clause each : simple) {
                SubQuery subQuery = new SubQuery(dataset.recordBytes());
                testedFields(each).forEach(field -> subQuery.require(field, each.valuesOf(field)));
                subQueries.add(subQuery.json());
            }
        }
        return subQueries;
    }
}
