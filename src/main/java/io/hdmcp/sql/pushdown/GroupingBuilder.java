package io.hdmcp.sql.pushdown;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.filter.FieldDomain;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.model.filter.ValueSet;
import io.hdmcp.sql.parse.SyntaxTree;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Works out what a store must keep of each column when it groups records, so that the statement's result is exact.
 * Making a column a grouping key is always safe, so any column that is used in an unrecognised way becomes a key.
 */
final class GroupingBuilder {
    /** Nested projections can repeat an expression exponentially often. */
    private static final int MAX_STEPS = 1_000_000;

    /** What the statement needs from an expression whose value may vary within a group. */
    enum Use {
        SUM,
        EXTREMES,
        NULLNESS
    }

    private final Dataset dataset;
    private final Map<Field, Grouping.Column> columns = new HashMap<>();
    private int steps;

    GroupingBuilder(Dataset dataset) {
        this.dataset = dataset;
    }

    Grouping build() {
        return new Grouping(dataset.fields().stream()
                .map(columns::get)
                .filter(Objects::nonNull)
                .toList());
    }

    private void keep(Grouping.Column column) {
        columns.merge(column.field(), column, Grouping.Column::and);
    }

    private void countStep() {
        if (++steps > MAX_STEPS) {
            throw new NotPushableException("The query's expressions are too large to trace.");
        }
    }

    /** Adds to the grouping whatever makes the value the same for every record of a group. */
    void requireConstant(PlanValue value) {
        countStep();
        if (value instanceof PlanValue.Column column) {
            keep(Grouping.Column.key(column.field()));
        } else if (value instanceof PlanValue.Union union) {
            union.branches().forEach(this::requireConstant);
        } else if (value instanceof PlanValue.Expression call) {
            if (call.kind().matches("OPERATOR_IS_(NOT_)?NULL")) {
                require(Use.NULLNESS, call.argument(0));
            } else if (!(call.kind().startsWith("COMPARE_") && trySplitAtConstants(call))) {
                TimeBuckets.ofCall(call)
                        .ifPresentOrElse(
                                this::requireBuckets, () -> call.parts().forEach(this::requireConstant));
            }
        }
    }

    /**
     * Tries to group a column by the ranges between the constants that it is compared with, because the comparison has
     * the same result throughout each range. Returns false if the comparison cannot be expressed as a filter.
     */
    private boolean trySplitAtConstants(PlanValue.Expression comparison) {
        PredicateTranslator translator = new PredicateTranslator(
                comparison.inputs().stream().map(PlanValue::asField).toList());
        List<String> obstacles = new ArrayList<>();
        List<Filter> outcomes = Stream.of(true, false)
                .map(truth -> translator.where(comparison.node(), truth, obstacles::add))
                .toList();
        if (!obstacles.isEmpty()) {
            return false;
        }
        SyntaxTree.forEachObject(
                comparison.node(),
                node -> translator.column(node).map(Grouping.Column::nullness).ifPresent(this::keep));
        outcomes.stream()
                .flatMap(filter -> filter.clauses().stream())
                .forEach(clause -> clause.values()
                        .forEach((field, values) -> keep(Grouping.Column.splitAt(field, boundariesOf(field, values)))));
        return true;
    }

    private static Set<BigInteger> boundariesOf(Field field, ValueSet values) {
        ValueSet all = FieldDomain.notNull(field);
        return values.ranges().stream()
                .flatMap(range -> Stream.of(range.first(), range.last().add(BigInteger.ONE)))
                .filter(boundary -> boundary.compareTo(all.first()) > 0 && boundary.compareTo(all.last()) <= 0)
                .collect(Collectors.toSet());
    }

    private void requireBuckets(TimeBuckets.Bucketed need) {
        countStep();
        if (need.time() instanceof PlanValue.Column column
                && (column.field().isTimestamp() || column.field().equals(dataset.timeField()))) {
            keep(Grouping.Column.buckets(column.field(), need.seconds()));
        } else if (need.time() instanceof PlanValue.Union union) {
            union.branches().forEach(branch -> requireBuckets(new TimeBuckets.Bucketed(branch, need.seconds())));
        } else if (need.time() instanceof PlanValue.Expression call) {
            TimeBuckets.throughCall(call, need.seconds())
                    .ifPresentOrElse(this::requireBuckets, () -> requireConstant(call));
        } else {
            requireConstant(need.time());
        }
    }

    /**
     * Adds to the grouping whatever makes the value a linear function of the columns that vary within a group. The
     * value's sum then follows from the sums of those columns. Its minimum and maximum follow only if a single column
     * varies.
     */
    void require(Use use, PlanValue value) {
        countStep();
        if (value instanceof PlanValue.Column column) {
            keep(
                    switch (use) {
                        case SUM -> Grouping.Column.sum(column.field());
                        case EXTREMES -> Grouping.Column.extremes(column.field());
                        case NULLNESS -> Grouping.Column.nullness(column.field());
                    });
        } else if (value instanceof PlanValue.Union union) {
            union.branches().forEach(branch -> require(use, branch));
        } else if (value instanceof PlanValue.Expression call) {
            List<PlanValue> operands = linearOperands(call);
            if (operands.isEmpty()) {
                requireConstant(call);
            } else if (operands.size() == 2
                    && (call.name().equals("*")
                            || (use == Use.EXTREMES && call.name().matches("[-+]")))) {
                requireOfOne(use, operands);
            } else {
                call.node()
                        .path("case_checks")
                        .forEach(check -> requireConstant(PlanValue.of(check.path("when_expr"), call.inputs())));
                operands.forEach(operand -> require(use, operand));
            }
        }
    }

    /** Lets one of the operands vary within a group, and makes the others constant. */
    void requireOfOne(Use use, List<PlanValue> operands) {
        List<Integer> costs = operands.stream().map(this::costAsKey).toList();
        for (int i = 0; i < operands.size(); i++) {
            if (i == costs.indexOf(Collections.max(costs))) {
                require(use, operands.get(i));
            } else {
                requireConstant(operands.get(i));
            }
        }
    }

    /**
     * Returns the operands in which the call is linear, when the other operands and any conditions are held constant.
     */
    private static List<PlanValue> linearOperands(PlanValue.Expression call) {
        boolean isExact = PlanConstant.isExactNumber(call.resultType());
        return switch (call.name()) {
            case "CASE_EXPR" ->
                Stream.concat(
                                call.node().path("case_checks").valueStream().map(check -> check.path("then_expr")),
                                Stream.of(call.node().path("else_expr")))
                        .map(branch -> PlanValue.of(branch, call.inputs()))
                        .toList();
            case "OPERATOR_COALESCE" -> call.arguments();
            case "+", "-", "*" -> isExact ? call.arguments() : List.of();
            case "OPERATOR_CAST" ->
                isExact && call.isPlainCast() && keepsEveryDigit(call) ? call.arguments() : List.of();
            default -> List.of();
        };
    }

    private static boolean keepsEveryDigit(PlanValue.Expression cast) {
        JsonNode from = cast.argumentType(0);
        return PlanConstant.isInteger(from.path("id").asText())
                || (from.path("id").asText().equals("DECIMAL")
                        && from.at("/type_info/scale").asInt()
                                <= cast.node()
                                        .at("/return_type/type_info/scale")
                                        .asInt());
    }

    /**
     * Estimates how costly the value is as a grouping key, to guess which operand has more distinct values. A wrong
     * guess only produces more groups.
     */
    private int costAsKey(PlanValue value) {
        countStep();
        if (value instanceof PlanValue.Column column) {
            return column.field().isSamplingRate() ? 1 : 1 + column.field().bytes();
        }
        List<PlanValue> operands = value instanceof PlanValue.Expression call
                ? linearOperands(call)
                : ((PlanValue.Union) value).branches();
        return operands.stream().mapToInt(this::costAsKey).max().orElse(0);
    }
}
