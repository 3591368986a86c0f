package io.hdmcp.sql.pushdown;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Grouping;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides which aggregate calls can be computed exactly from a store's groups, and what each needs the store to keep.
 */
final class AggregateCalls {
    /** The aggregates whose result depends on how often a row occurs. {@link WeightingRewrite} rewrites them. */
    static final Set<String> WEIGHTED = Set.of("count_star", "count", "count_if", "countif", "sum", "avg", "mean");

    /**
     * The aggregates whose result does not change when a row is repeated, each with the number of arguments for which
     * that is true.
     */
    static final Map<String, Integer> IGNORING_REPEATS = Map.ofEntries(
            Map.entry("min", 1),
            Map.entry("max", 1),
            Map.entry("bit_or", 1),
            Map.entry("bit_and", 1),
            Map.entry("bool_or", 1),
            Map.entry("bool_and", 1),
            Map.entry("any_value", 1),
            Map.entry("approx_count_distinct", 1),
            Map.entry("arg_min", 2),
            Map.entry("arg_max", 2),
            Map.entry("min_by", 2),
            Map.entry("max_by", 2));

    /** The types for which the rewritten average is computed exactly as DuckDB's own avg is. */
    private static final Set<String> AVERAGED_TYPES = Set.of("INTEGER", "BIGINT", "HUGEINT");

    private final GroupingBuilder grouping;
    private final boolean isWeighted;

    /**
     * {@code isWeighted} says that the statement has been rewritten, so that every count and sum must use the weight.
     */
    AggregateCalls(GroupingBuilder grouping, boolean isWeighted) {
        this.grouping = grouping;
        this.isWeighted = isWeighted;
    }

    /** Records what the call needs of each column. Returns the reason if no grouping can make the call exact. */
    Optional<String> trace(PlanValue.Expression call) {
        ObjectNode filterAndOrder = ((ObjectNode) call.node()).deepCopy().without("children");
        PlanValue.within(filterAndOrder, call.inputs()).forEach(grouping::requireConstant);
        String name = call.name();
        boolean isDistinct = call.node().path("aggregate_type").asText().equals("DISTINCT");
        if (name.matches("min|max") && call.argumentCount() == 1) {
            grouping.require(GroupingBuilder.Use.EXTREMES, call.argument(0));
            return Optional.empty();
        }
        if (WEIGHTED.contains(name) && !isDistinct) {
            return isWeighted ? traceWeighted(call) : traceUnweighted(call);
        }
        call.arguments().forEach(grouping::requireConstant);
        return isDistinct || IGNORING_REPEATS.getOrDefault(name, -1) == call.argumentCount()
                ? Optional.empty()
                : Optional.of("The aggregate " + name
                        + " needs every record. Only sum, count, avg, min, max and DISTINCT aggregates are pushed.");
    }

    private Optional<String> traceUnweighted(PlanValue.Expression call) {
        call.arguments()
                .forEach(argument -> grouping.require(
                        call.name().equals("count") ? GroupingBuilder.Use.NULLNESS : GroupingBuilder.Use.SUM,
                        argument));
        // The plan gives no type for AND and OR.
        String type = call.argumentType(0).path("id").asText("BOOLEAN");
        boolean isExact = switch (call.name()) {
            case "sum" -> PlanConstant.isExactNumber(type) || type.equals("BOOLEAN");
            case "avg", "mean" -> AVERAGED_TYPES.contains(type);
            default -> true;
        };
        return isExact
                ? Optional.empty()
                : Optional.of("The " + call.name() + " of " + type
                        + " values cannot be computed exactly from groups. Aggregate integers, and divide afterwards.");
    }

    /**
     * Verifies that the call is a sum with exactly one weight factor. The rewrite works on the syntax and can miss a
     * call, such as one inside a macro. A missed call would count groups as records.
     */
    private Optional<String> traceWeighted(PlanValue.Expression call) {
        Map<Boolean, List<PlanValue>> factors = (call.name().equals("sum")
                        ? factorsOf(call.argument(0))
                        : Stream.<PlanValue>empty())
                .collect(Collectors.partitioningBy(AggregateCalls::isWeight));
        grouping.requireOfOne(GroupingBuilder.Use.SUM, factors.getOrDefault(false, List.of()));
        return factors.getOrDefault(true, List.of()).size() == 1
                ? Optional.empty()
                : Optional.of(AggregatePushdown.NOT_REWRITABLE);
    }

    /** Flattens a product, because the optimiser may have reordered its factors. */
    private static Stream<PlanValue> factorsOf(PlanValue value) {
        return value instanceof PlanValue.Expression product && product.name().equals("*")
                ? product.arguments().stream().flatMap(AggregateCalls::factorsOf)
                : Stream.of(value);
    }

    /**
     * Whether the value is the weight column inside a coalesce. The rewrite adds the coalesce because an outer join can
     * make the weight NULL.
     */
    private static boolean isWeight(PlanValue value) {
        return value instanceof PlanValue.Expression call
                && call.kind().equals("OPERATOR_COALESCE")
                && isWeightColumn(call.argument(0));
    }

    private static boolean isWeightColumn(PlanValue value) {
        return value instanceof PlanValue.Union union
                ? !union.branches().isEmpty() && union.branches().stream().allMatch(AggregateCalls::isWeightColumn)
                : value.asField().equals(Optional.of(Grouping.WEIGHT));
    }
}
