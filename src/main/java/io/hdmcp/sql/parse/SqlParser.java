package io.hdmcp.sql.parse;

import io.hdmcp.model.Dataset;
import java.util.List;

/** DuckDB's own view of a statement. Each call blocks, and none runs the statement. */
public interface SqlParser {
    /** The syntax tree, as {@code json_serialize_sql} gives it. */
    String parse(String sql);

    /** The SQL of a syntax tree. */
    String print(String tree);

    /** The statement bound to the columns of {@code datasets} and not optimised, as {@code json_serialize_plan} gives it. */
    String bind(String sql, List<Dataset> datasets);

    /**
     * The plan with its constants folded and its conditions moved down to the tables, as {@code json_serialize_plan} gives
     * it. It holds for any records. Each dataset is read through a LIMIT, which no condition can pass, from its {@link #plannedTable}.
     */
    String optimize(String sql, List<Dataset> datasets);

    /** No dataset's name has a tab. */
    static String plannedTable(Dataset dataset) {
        return "dataset\t" + dataset.name();
    }
}
