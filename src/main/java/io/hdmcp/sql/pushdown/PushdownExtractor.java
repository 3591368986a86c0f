package io.hdmcp.sql.pushdown;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.filter.Filter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Extracts from an optimised plan the filter and columns that a statement needs from each dataset. DuckDB has pushed
 * each condition as far down as outer joins, aggregates, windows and LIMIT allow. A record that fails the conditions
 * directly above a scan therefore cannot affect the result through that scan.
 */
public final class PushdownExtractor {
    private static final String NO_CONDITION =
            "One reference to the table has no condition of its own, so it needs every record. A condition that"
                    + " compares with another table or a subquery, or applies after an aggregate, window, LIMIT or outer join, does not reach the"
                    + " table. Put literal conditions in the WHERE of each reference.";

    private final Dataset dataset;
    private final ShortLists lists;
    private final List<Filter> filters = new ArrayList<>();

    private final Set<ScanRequirement.UnpushedCondition> unpushed = new LinkedHashSet<>();

    private PushdownExtractor(Dataset dataset, ShortLists lists) {
        this.dataset = dataset;
        this.lists = lists;
    }

    public static List<ScanRequirement> extract(
            String optimizedPlan, List<Dataset> datasets, ShortLists.Tables shortTables) {
        Optional<JsonNode> plans = PlanOperators.read(optimizedPlan);
        return datasets.stream()
                .map(dataset -> plans.map(known ->
                                new PushdownExtractor(dataset, new ShortLists(known, shortTables)).requirement(known))
                        .orElseGet(() -> everythingOf(dataset)))
                .toList();
    }

    private static ScanRequirement everythingOf(Dataset dataset) {
        String reason =
                "Nothing can be pushed down, because the query has a constant that is NaN, infinite, or of more than 128 bits.";
        return new ScanRequirement(
                dataset,
                Filter.ALL,
                List.of(new ScanRequirement.UnpushedCondition("the whole query", reason)),
                dataset.fields(),
                reason);
    }

    private ScanRequirement requirement(JsonNode plans) {
        plans.forEach(plan -> visit(plan, new ArrayDeque<>()));
        RecordTracer.Trace trace = RecordTracer.trace(plans, dataset);
        return new ScanRequirement(
                dataset,
                Filter.anyOf(filters),
                List.copyOf(unpushed),
                trace.grouping().fields(),
                trace.obstacle());
    }

    private void visit(JsonNode operator, Deque<JsonNode> above) {
        if (PlanOperators.isScanOf(operator, dataset)) {
            filters.add(scan(operator, List.copyOf(above)));
        }
        above.push(operator);
        operator.path("children").forEach(child -> visit(child, above));
        above.pop();
    }

    /**
     * Returns the filter for one scan. {@code above} lists the scan's ancestors in the plan, starting with its parent.
     */
    private Filter scan(JsonNode get, List<JsonNode> above) {
        List<Optional<Field>> columns = PlanOperators.fieldsOf(get, dataset);
        JoinedListFilter joined = new JoinedListFilter(lists, get, dataset, above);
        Filter fromLists = joined.filter();
        List<Filter> all = new ArrayList<>();
        boolean passedPlannerLimit = false;
        for (JsonNode operator : above) {
            PredicateTranslator translator = new PredicateTranslator(columns);
            JsonNode expressions = operator.path("expressions");
            if (is(operator, "FILTER")) {
                expressions.forEach(condition -> all.add(translate(condition, translator)));
            } else if (is(operator, "LIMIT") && !passedPlannerLimit) {
                // SqlParser.optimize adds the first LIMIT to keep conditions out of the scan. Any later LIMIT ends the
                // search.
                passedPlannerLimit = true;
            } else {

                if (!is(operator, "PROJECTION")) {
                    if (!joined.hasUsed(operator)) {
                        recordJoin(operator);
                    }
                    break;
                }
                columns = expressions.valueStream().map(translator::column).toList();
            }
        }
        if (all.isEmpty() && fromLists.passesAll()) {
            unpushed.add(new ScanRequirement.UnpushedCondition("none", NO_CONDITION));
        }
        return Filter.allOf(all).and(fromLists);
    }

    private void recordJoin(JsonNode operator) {
        operator.path("conditions")
                .forEach(
                        condition -> unpushed.add(
                                new ScanRequirement.UnpushedCondition(
                                        PlanExpressionPrinter.ofJoin(condition),
                                        "A join narrows the fetch only when its other side is a list of up to "
                                                + ShortLists.MAX_ROWS
                                                + " rows (VALUES, unnest or a small table), and records with no match are dropped. Without analyze, explain does not read a small table's rows.")));
    }

    private Filter translate(JsonNode condition, PredicateTranslator translator) {
        Set<String> reasons = new LinkedHashSet<>();
        Filter filter = translator.whereTrue(condition, reasons::add);
        if (!reasons.isEmpty()) {
            unpushed.add(new ScanRequirement.UnpushedCondition(
                    PlanExpressionPrinter.of(condition), String.join(" ", reasons)));
        }
        return filter;
    }

    private static boolean is(JsonNode operator, String type) {
        return PlanOperators.typeOf(operator).equals(type);
    }
}
