package io.hdmcp.sql;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.SqlNames;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTree;
import io.hdmcp.sql.pushdown.PushdownExtractor;
import io.hdmcp.sql.pushdown.ScanRequirement;
import io.hdmcp.sql.pushdown.ShortLists;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A statement as the engine runs it, with what the service needs to know of its syntax.
 *
 * @param hasSmallLimit whether it ends in a LIMIT of under a thousand
 * @param usesCurrentTime whether it has now() or the like
 * @param timeUses how it uses the time column of each dataset, by dataset name; absent if it has no condition on that column
 */
public record ExecutableStatement(
        String sql, boolean hasSmallLimit, boolean usesCurrentTime, Map<String, TimeUse> timeUses)
        implements Serializable {
    enum TimeUse {
        /** A comparison has the time column, by name, on one side alone. */
        COMPARED,
        /** The statement has a comparison, and names the time column or could reach it by another name. */
        MAYBE_COMPARED
    }

    static ExecutableStatement of(String sql, SyntaxTree original, List<Dataset> datasets, boolean usesCurrentTime) {
        List<JsonNode> comparisons =
                original.matching(node -> node.path("type").asText().startsWith("COMPARE_"));
        Map<String, TimeUse> timeUses = new HashMap<>();
        for (Dataset dataset : datasets) {
            Field time = dataset.timeField();
            if (time != null && !comparisons.isEmpty()) {
                String name = SqlNames.foldCase(time.name());
                if (comparisons.stream().anyMatch(comparison -> namesOnce(comparison, name))) {
                    timeUses.put(dataset.name(), TimeUse.COMPARED);
                } else if (SyntaxTree.columnNamesIn(original.root()).contains(name) || renamesColumns(original)) {
                    timeUses.put(dataset.name(), TimeUse.MAYBE_COMPARED);
                }
            }
        }
        return new ExecutableStatement(sql, endsInSmallLimit(original), usesCurrentTime, timeUses);
    }

    private static boolean endsInSmallLimit(SyntaxTree tree) {
        return tree.root()
                .path("modifiers")
                .valueStream()
                .anyMatch(
                        modifier -> modifier.at("/limit/literal/kind").asText().equals("INTEGER")
                                && modifier.at("/limit/literal/text").asText().length() <= 3
                                && modifier.path("limit_type").asText().equals("ROW_COUNT"));
    }

    private static boolean namesOnce(JsonNode comparison, String column) {
        return comparison.findParents("column_names").stream()
                        .filter(reference -> SyntaxTree.columnName(reference).equals(column))
                        .count()
                == 1;
    }

    private static boolean renamesColumns(SyntaxTree tree) {
        return !tree.matching(node -> SyntaxTree.isClass(node, "STAR")
                        || SyntaxTree.isClass(node, "POSITIONAL_REFERENCE")
                        || !node.path("column_name_alias").isEmpty())
                .isEmpty();
    }

    /** False where it cannot have a condition on the dataset's time, which spares working out its {@link #scanRequirements}. */
    public boolean mayCompareTimeOf(Dataset dataset) {
        return timeUses.containsKey(dataset.name());
    }

    public boolean comparesTimeOf(Dataset dataset) {
        return timeUses.get(dataset.name()) == TimeUse.COMPARED;
    }

    /** What it needs of each dataset, in their order. */
    public List<ScanRequirement> scanRequirements(
            SqlParser parser, List<Dataset> datasets, ShortLists.Tables shortTables) {
        return PushdownExtractor.extract(parser.optimize(sql, datasets), datasets, shortTables);
    }

    /** For SQL that gives the same result. */
    public ExecutableStatement withSql(String equivalent) {
        return new ExecutableStatement(equivalent, hasSmallLimit, usesCurrentTime, timeUses);
    }
}
