package io.hdmcp.sql;

import static io.hdmcp.sql.parse.SyntaxTree.isClass;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.SqlNames;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTree;
import io.hdmcp.sql.pushdown.PushdownExtractor;
import io.hdmcp.sql.pushdown.ScanRequirement;
import java.util.List;

/** A statement as the engine runs it. */
public final class ExecutableStatement {
    private final String sql;
    private final SyntaxTree originalTree;
    private final boolean usesCurrentTime;

    ExecutableStatement(String sql, SyntaxTree originalTree, boolean usesCurrentTime) {
        this.sql = sql;
        this.originalTree = originalTree;
        this.usesCurrentTime = usesCurrentTime;
    }

    public String sql() {
        return sql;
    }

    /** Whether it ends in a LIMIT of under a thousand. */
    public boolean hasSmallLimit() {
        return originalTree
                .root()
                .path("modifiers")
                .valueStream()
                .anyMatch(
                        modifier -> modifier.at("/limit/literal/kind").asText().equals("INTEGER")
                                && modifier.at("/limit/literal/text").asText().matches("\\d{1,3}")
                                && modifier.path("limit_type").asText().equals("ROW_COUNT"));
    }

    /** Whether it has now() or the like. */
    public boolean usesCurrentTime() {
        return usesCurrentTime;
    }

    /** False where it cannot have a condition on the dataset's time, which spares working out its {@link #scanRequirements}. */
    public boolean mayCompareTimeOf(Dataset dataset) {
        Field time = dataset.timeField();
        return time != null
                && !comparisons().isEmpty()
                && (SyntaxTree.columnNamesIn(originalTree.root()).contains(SqlNames.foldCase(time.name()))
                        || renamesColumns());
    }

    /** Whether a comparison has the dataset's time column, by name, on one side alone. */
    public boolean comparesTimeOf(Dataset dataset) {
        Field time = dataset.timeField();
        return time != null
                && comparisons().stream()
                        .anyMatch(comparison -> comparison.findParents("column_names").stream()
                                        .filter(column ->
                                                SyntaxTree.columnName(column).equals(SqlNames.foldCase(time.name())))
                                        .count()
                                == 1);
    }

    private List<JsonNode> comparisons() {
        return originalTree.matching(node -> node.path("type").asText().startsWith("COMPARE_"));
    }

    private boolean renamesColumns() {
        return !originalTree
                .matching(node -> isClass(node, "STAR")
                        || isClass(node, "POSITIONAL_REFERENCE")
                        || !node.path("column_name_alias").isEmpty())
                .isEmpty();
    }

    /** What it needs of each dataset, in their order. */
    public List<ScanRequirement> scanRequirements(SqlParser parser, List<Dataset> datasets) {
        return PushdownExtractor.extract(parser.optimize(sql, datasets), datasets);
    }
}
