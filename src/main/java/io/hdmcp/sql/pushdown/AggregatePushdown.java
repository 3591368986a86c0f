package io.hdmcp.sql.pushdown;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.guard.SqlGuard;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.SqlParser;
import java.io.Serializable;
import java.util.List;

/** Whether a statement can be answered from a store's groups of one dataset, with exactly the result that its records give. */
public sealed interface AggregatePushdown extends Serializable {
    String NOT_REWRITABLE =
            "It aggregates in a form that cannot be rewritten to read groups, such as a macro or a UNION with other rows.";

    /** {@code sql} reads the dataset as {@link Grouping#weighted}, and needs groups that serve {@code grouping}. */
    record Possible(Grouping grouping, String sql) implements AggregatePushdown {}

    /** {@code reason} is for the caller, and "it" there is the statement. */
    record Declined(String reason) implements AggregatePushdown {}

    /** {@code datasets} are all that the statement reads. Blocks. */
    static AggregatePushdown plan(String sql, ScanRequirement requirement, List<Dataset> datasets, SqlParser parser) {
        if (requirement.groupingObstacle() != null) {
            return new Declined(requirement.groupingObstacle());
        }
        try {
            ParsedStatement rewritten = WeightingRewrite.apply(sql, requirement.dataset(), parser);
            SqlGuard.forOptimizedSql()
                    .checkRewrite(
                            rewritten.tree, datasets.stream().map(Dataset::name).toList());
            Dataset weighted = Grouping.weighted(requirement.dataset());
            List<Dataset> tables = datasets.stream()
                    .map(dataset -> dataset.equals(requirement.dataset()) ? weighted : dataset)
                    .toList();
            return PlanOperators.read(parser.optimize(rewritten.sql, tables))
                    .map(plans -> RecordTracer.trace(plans, weighted))
                    .filter(trace -> trace.obstacle() == null
                            && !trace.grouping().fields().contains(Grouping.WEIGHT))
                    .<AggregatePushdown>map(trace -> new Possible(trace.grouping(), rewritten.sql))
                    .orElseGet(() -> new Declined(NOT_REWRITABLE));
        } catch (NotPushableException unsupported) {
            return new Declined(unsupported.reason);
        } catch (Failure tooDeep) {
            return new Declined(NOT_REWRITABLE);
        }
    }
}
