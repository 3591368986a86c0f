package io.hdmcp.sql.pushdown;

import static io.hdmcp.sql.pushdown.PlanOperators.child;
import static io.hdmcp.sql.pushdown.PlanOperators.typeOf;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Json;
import io.hdmcp.model.filter.Filter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Derives a filter for one scan from the {@link ShortLists} that it is joined with. A record that matches no row of the
 * list need not be fetched.
 */
final class JoinedListFilter {
    private static final Map<String, String> OPERATORS = Map.of(
            "COMPARE_EQUAL", "=",
            "COMPARE_NOT_DISTINCT_FROM", "IS NOT DISTINCT FROM",
            "COMPARE_LESSTHAN", "<",
            "COMPARE_LESSTHANOREQUALTO", "<=",
            "COMPARE_GREATERTHAN", ">",
            "COMPARE_GREATERTHANOREQUALTO", ">=");

    /** The kinds of join whose result does not depend on left rows that have no match. */
    private static final Set<String> DROP_LEFT = Set.of("INNER", "SEMI", "RIGHT_SEMI", "RIGHT", "RIGHT_ANTI");

    /** The kinds of join whose result does not depend on right rows that have no match. */
    private static final Set<String> DROP_RIGHT = Set.of("INNER", "SEMI", "RIGHT_SEMI", "LEFT", "ANTI");

    private final ShortLists lists;
    private final List<Filter> filters = new ArrayList<>();
    private final Set<JsonNode> usedJoins = Collections.newSetFromMap(new IdentityHashMap<>());

    /**
     * Maps the index of each column that holds the result of {@code x IN (list)} to the records for which that result
     * can be true.
     */
    private final Map<Integer, Filter> marks = new HashMap<>();

    private List<Optional<Field>> columns;

    /** {@code above} lists the scan's ancestors in the plan, starting with its parent. */
    JoinedListFilter(ShortLists lists, JsonNode scan, Dataset dataset, List<JsonNode> above) {
        this.lists = lists;
        this.columns = PlanOperators.fieldsOf(scan, dataset);
        for (int i = 0; i < above.size(); i++) {
            // Skip the second ancestor, which is the LIMIT that SqlParser.optimize puts above every scan.
            if (i != 1 && !passThrough(above.get(i), i == 0 ? scan : above.get(i - 1))) {
                break;
            }
        }
    }

    Filter filter() {
        return Filter.allOf(filters);
    }

    boolean hasUsed(JsonNode join) {
        return usedJoins.contains(join);
    }

    /**
     * Collects the filters that this operator implies. Returns whether the operators above it can narrow the scan too.
     */
    private boolean passThrough(JsonNode operator, JsonNode from) {
        PredicateTranslator translator = new PredicateTranslator(columns, marks);
        switch (typeOf(operator)) {
            case "PROJECTION" -> {
                columns = operator.path("expressions")
                        .valueStream()
                        .map(translator::column)
                        .toList();
                marks.clear();
            }
            case "FILTER" -> {
                if (!marks.isEmpty()) {
                    operator.path("expressions")
                            .forEach(condition -> filters.add(translator.whereTrue(condition, reason -> {})));
                }
            }
            case "COMPARISON_JOIN", "ANY_JOIN" -> {
                return join(operator, from) && !PlanOperators.dropsColumns(operator);
            }
            default -> {
                return false;
            }
        }
        return !PlanOperators.dropsColumns(operator);
    }

    @SuppressWarnings("ReferenceEquality") // Both sides of a join can have identical JSON.
    private boolean join(JsonNode join, JsonNode from) {
        boolean isLeft = child(join, 0) == from;
        String kind = join.path("join_type").asText();
        boolean isMark = isLeft && kind.equals("MARK");
        boolean dropsUnmatched = (isLeft ? DROP_LEFT : DROP_RIGHT).contains(kind);
        Optional<List<List<JsonNode>>> rows =
                dropsUnmatched || isMark ? lists.rowsOf(child(join, isLeft ? 1 : 0)) : Optional.empty();
        Filter matching = rows.map(list -> Filter.anyOf(
                        list.stream().map(row -> matching(join, isLeft, row)).toList()))
                .orElse(Filter.ALL);
        if (!matching.passesAll()) {
            usedJoins.add(join);
        }
        if (isMark) {
            marks.put(columns.size(), matching);
            columns = ShortLists.concat(columns, List.of(Optional.empty()));
            return true;
        }
        filters.add(matching);
        return isLeft && (kind.equals("SEMI") || kind.equals("ANTI"));
    }

    /** Returns a filter for the records that can match one row of the list. */
    private Filter matching(JsonNode join, boolean isLeft, List<JsonNode> row) {
        List<JsonNode> references = IntStream.range(0, columns.size())
                .<JsonNode>mapToObj(i -> Json.object().put("type", "BOUND_REF").put("index", i))
                .toList();
        List<JsonNode> left = isLeft ? references : row;
        List<JsonNode> right = isLeft ? row : references;
        List<JsonNode> both = ShortLists.concat(left, right);
        List<JsonNode> conditions = new ArrayList<>(List.of(ShortLists.substitute(join.path("condition"), both)));
        for (JsonNode condition : join.path("conditions")) {
            String kind = condition.path("comparison").asText();
            if (!condition.has("right")) {
                conditions.add(ShortLists.substitute(condition.path("left"), both));
            } else if (OPERATORS.containsKey(kind)) {
                ObjectNode comparison = Json.object().put("type", kind);
                comparison.putObject("qname").putArray("path").add(OPERATORS.get(kind));
                comparison
                        .putArray("children")
                        .add(ShortLists.substitute(condition.path("left"), left))
                        .add(ShortLists.substitute(condition.path("right"), right));
                conditions.add(comparison);
            }
        }
        PredicateTranslator translator = new PredicateTranslator(columns);
        return Filter.allOf(conditions.stream()
                .map(condition -> translator.whereTrue(condition, reason -> {}))
                .toList());
    }
}
