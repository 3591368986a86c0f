package io.hdmcp.sql.pushdown;

import static io.hdmcp.sql.pushdown.PlanOperators.child;
import static io.hdmcp.sql.pushdown.PlanOperators.typeOf;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.Json;
import io.hdmcp.sql.parse.BoundPlan;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows a dataset's records up through an optimised plan. The trace finds the columns that can affect the answer, and
 * whether every record ends in an aggregate that could be computed from groups.
 */
final class RecordTracer {
    private static final Set<String> VOLATILE_FUNCTIONS =
            Set.of("random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "nextval", "stats", "vector_type");

    /**
     * @param grouping keeps every column that the statement uses
     * @param obstacle why the statement cannot be answered from those groups, or null if it can
     */
    record Trace(Grouping grouping, @Nullable String obstacle) {}

    /** The output of an operator. {@code hasRecords} says that it has a row for each of the dataset's records. */
    private record Relation(List<PlanValue> columns, boolean hasRecords) {
        static Relation unrelated(int width) {
            return new Relation(Collections.nCopies(width, PlanValue.unrelated()), false);
        }

        Relation followedBy(Relation other) {
            return new Relation(
                    Stream.concat(columns.stream(), other.columns.stream()).toList(), hasRecords || other.hasRecords);
        }

        /** An empty list of indexes keeps every column. */
        Relation keeping(JsonNode indexes) {
            return indexes.isEmpty()
                    ? this
                    : new Relation(
                            indexes.valueStream()
                                    .map(index -> PlanValue.at(index.asInt(), columns))
                                    .toList(),
                            hasRecords);
        }
    }

    private final Dataset dataset;
    private final GroupingBuilder grouping;
    private final AggregateCalls aggregates;
    private final Map<Long, Relation> ctes = new HashMap<>();
    private final List<String> obstacles = new ArrayList<>();
    private boolean isScanned;

    private RecordTracer(Dataset dataset) {
        this.dataset = dataset;
        this.grouping = new GroupingBuilder(dataset);
        this.aggregates = new AggregateCalls(grouping, dataset.fields().contains(Grouping.WEIGHT));
    }

    static Trace trace(JsonNode plans, Dataset dataset) {
        try {
            return new RecordTracer(dataset).traceStatement(plans.path(0));
        } catch (NotPushableException untraceable) {
            return new Trace(
                    new Grouping(
                            dataset.fields().stream().map(Grouping.Column::key).toList()),
                    untraceable.reason);
        }
    }

    private Trace traceStatement(JsonNode plan) {
        Relation result = visit(plan);
        result.columns().forEach(grouping::requireConstant);
        blockIf(result.hasRecords(), "It returns records, and not aggregates of them.");
        blockIf(!isScanned, "It reads no records.");
        return new Trace(grouping.build(), obstacles.isEmpty() ? null : obstacles.get(0));
    }

    private void blockIf(boolean isBlocked, String obstacle) {
        if (isBlocked) {
            obstacles.add(obstacle);
        }
    }

    private Relation visit(JsonNode operator) {
        String type = typeOf(operator);
        JsonNode scan = child(child(operator, 0), 0);
        if (type.equals("LIMIT") && PlanOperators.isScanOf(scan, dataset)) {
            // SqlParser.optimize adds this LIMIT to keep conditions out of the scan. The LIMIT drops no records.
            return visit(child(operator, 0));
        }
        if (type.equals("MATERIALIZED_CTE")) {
            ctes.put(operator.path("table_index").asLong(), visit(child(operator, 0)));
            return visit(child(operator, 1));
        }
        List<Relation> inputs =
                operator.path("children").valueStream().map(this::visit).toList();
        Relation input = inputs.stream().reduce(Relation.unrelated(0), Relation::followedBy);
        ObjectNode own = Json.object().<ObjectNode>setAll((ObjectNode) operator).without("children");
        blockIf(
                input.hasRecords()
                        && own.findParents("qname").stream()
                                .map(BoundPlan::functionName)
                                .anyMatch(VOLATILE_FUNCTIONS::contains),
                "It calls a function such as random(), which has a different value for each record.");
        return switch (type) {
            case "PROJECTION" ->
                new Relation(PlanValue.within(own.path("expressions"), input.columns()), input.hasRecords());
            case "AGGREGATE_AND_GROUP_BY" -> aggregate(own, input);
            case "COMPARISON_JOIN", "ANY_JOIN", "ASOF_JOIN", "CROSS_PRODUCT" -> join(own, inputs.get(0), inputs.get(1));
            case "UNION" ->
                new Relation(
                        IntStream.range(0, inputs.get(0).columns().size())
                                .<PlanValue>mapToObj(i -> new PlanValue.Union(inputs.stream()
                                        .map(branch -> PlanValue.at(i, branch.columns()))
                                        .toList()))
                                .toList(),
                        input.hasRecords());
            case "DISTINCT", "EXCEPT", "INTERSECT" -> {
                blockIf(
                        input.hasRecords() && own.path("setop_all").asBoolean(),
                        "It uses " + type + " ALL on records.");
                requireConstant(own, input);
                input.columns().forEach(grouping::requireConstant);
                yield Relation.unrelated(inputs.get(0).columns().size());
            }
            default -> {
                requireConstant(own, input);
                yield outputOf(own, input);
            }
        };
    }

    /** Returns the output of an operator that reads its input only through the expressions that it lists. */
    private Relation outputOf(ObjectNode operator, Relation input) {
        String type = typeOf(operator);
        blockIf(
                input.hasRecords() && Set.of("LIMIT", "SAMPLE", "WINDOW").contains(type),
                "It applies a " + (type.equals("WINDOW") ? "window function" : type)
                        + " to records, before any aggregate.");
        return switch (type) {
            case "FILTER" -> input.keeping(operator.path("projection_map"));
            case "ORDER_BY" -> input.keeping(operator.path("projections"));
            case "LIMIT", "SAMPLE" -> input;
            case "WINDOW", "UNNEST" ->
                input.followedBy(Relation.unrelated(operator.path("expressions").size()));
            case "GET" -> scan(operator, input);
            case "CTE_REF" ->
                Optional.ofNullable(ctes.get(operator.path("cte_index").asLong()))
                        .orElseThrow(() -> unknown(type));
            case "DUMMY_SCAN" -> Relation.unrelated(1);
            case "EXPRESSION_GET" ->
                new Relation(
                        Relation.unrelated(operator.path("expr_types").size()).columns(), input.hasRecords());
            case "EMPTY_RESULT" ->
                Relation.unrelated(operator.path("return_types").size());
            case "CHUNK_GET" -> Relation.unrelated(operator.path("chunk_types").size());
            default -> throw unknown(type);
        };
    }

    private static NotPushableException unknown(String operator) {
        return new NotPushableException("The query's columns cannot be traced through the operator " + operator + ".");
    }

    private Relation scan(ObjectNode operator, Relation input) {
        if (PlanOperators.isScanOf(operator, dataset)) {
            isScanned = true;
            return new Relation(
                    PlanOperators.fieldsOf(operator, dataset).stream()
                            .map(field ->
                                    field.<PlanValue>map(PlanValue.Column::new).orElse(PlanValue.unrelated()))
                            .toList(),
                    true);
        }
        // A table function takes its arguments from its input, if it has one, and may pass some input columns through.
        input.columns().forEach(grouping::requireConstant);
        int width = operator.path("column_indexes").size()
                + operator.path("projected_input").size();
        return new Relation(Relation.unrelated(width).columns(), input.hasRecords());
    }

    private Relation aggregate(ObjectNode operator, Relation input) {
        requireConstant(operator.path("groups"), input);
        for (JsonNode call : operator.path("expressions")) {
            if (input.hasRecords()) {
                aggregates
                        .trace(new PlanValue.Expression(call, input.columns()))
                        .ifPresent(obstacles::add);
            } else {
                requireConstant(call, input);
            }
        }
        return Relation.unrelated(Stream.of("groups", "expressions", "grouping_functions")
                .mapToInt(part -> operator.path(part).size())
                .sum());
    }

    private Relation join(ObjectNode operator, Relation left, Relation right) {
        Relation both = left.followedBy(right);
        for (JsonNode condition : operator.path("conditions")) {
            grouping.requireConstant(
                    PlanValue.of(condition.path("left"), (condition.has("right") ? left : both).columns()));
            if (condition.has("right")) {
                grouping.requireConstant(PlanValue.of(condition.path("right"), right.columns()));
            }
        }
        requireConstant(operator.without("conditions"), both);
        Relation leftOutput = left.keeping(operator.path("left_projection_map"));
        Relation rightOutput = right.keeping(operator.path("right_projection_map"));
        String kind = operator.path("join_type").asText();
        blockIf(
                right.hasRecords() && (kind.equals("SINGLE") || typeOf(operator).equals("ASOF_JOIN")),
                "It picks single records, with a subquery or an ASOF join.");
        return switch (kind) {
            case "SEMI", "ANTI" -> leftOutput;
            case "RIGHT_SEMI", "RIGHT_ANTI" -> rightOutput;
            case "MARK" -> leftOutput.followedBy(Relation.unrelated(1));
            default -> {
                blockIf(
                        left.hasRecords() && right.hasRecords(),
                        "It joins the records with each other. Aggregate one side first.");
                yield leftOutput.followedBy(rightOutput);
            }
        };
    }

    private void requireConstant(JsonNode container, Relation input) {
        PlanValue.within(container, input.columns()).forEach(grouping::requireConstant);
    }
}
