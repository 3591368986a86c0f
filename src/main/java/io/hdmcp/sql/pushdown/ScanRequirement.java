package io.hdmcp.sql.pushdown;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.filter.Filter;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a statement needs from one dataset.
 *
 * @param filter passes every record that could change the answer, whichever reference to the table reads it
 * @param unpushed the conditions that {@code filter} does not fully express
 * @param columns the columns that can affect the answer, in the dataset's order
 * @param groupingObstacle why the statement cannot be answered from groups, or null if {@link AggregatePushdown} is
 *     worth trying
 */
public record ScanRequirement(
        Dataset dataset,
        Filter filter,

        List<UnpushedCondition> unpushed,
        List<Field> columns,
        @Nullable String groupingObstacle)
        implements Serializable {
    public record UnpushedCondition(String condition, String reason) implements Serializable {}
}
