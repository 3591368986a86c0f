package io.hdmcp.sql.pushdown;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.guard.SqlGuard;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.SqlParser;
import java.io.Serializable;
import java.util.List;

/**
 * Whether a store can group one dataset for a statement, with exactly the same result as from the individual records.
 */
public sealed interface AggregatePushdown extends Serializable {
    String NOT_REWRITABLE =
            "It aggregates in a form that cannot be rewritten to read groups, such as a macro or a UNION with other rows.";

    /**
     * The store can group the records by {@code grouping}. {@code sql} is the statement rewritten to read those groups,
     * with the schema of {@link Grouping#weighted}.
     */
    record Possible(Grouping grouping, String sql) implements AggregatePushdown {}

    /**
     * The statement needs individual records. {@code reason} is shown to the caller after a sentence about the query,
     * so it may refer to the query as "it".
     */
    record Declined(String reason) implements AggregatePushdown {}

    /**
     * Tries to rewrite the statement to read groups. {@code datasets} must include every dataset that the statement
     * reads. This method blocks.
     */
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
