package io.hdmcp.sql.parse;

import io.hdmcp.model.Dataset;
import java.util.List;

/** Access to DuckDB's parser and planner. Each call blocks, and none runs the statement. */
public interface SqlParser {
    /** Returns the syntax tree, in the format of {@code json_serialize_sql}. */
    String parse(String sql);

    /** Converts a syntax tree back to SQL. */
    String print(String tree);

    /**
     * Returns the unoptimised plan, bound to the columns of {@code datasets}, in the format of
     * {@code json_serialize_plan}.
     */
    String bind(String sql, List<Dataset> datasets);

    /**
     * Returns the optimised plan in the format of {@code json_serialize_plan}, with constants folded and conditions
     * pushed down to the tables. The plan is valid whatever records the datasets contain. Each dataset is read from its
     * {@link #plannedTable} through a LIMIT, which keeps DuckDB from pushing conditions into the scan itself.
     */
    String optimize(String sql, List<Dataset> datasets);

    /**
     * Returns the name of the empty table that represents the dataset in plans. The name contains a tab, so it cannot
     * collide with a dataset's name.
     */
    static String plannedTable(Dataset dataset) {
        return "dataset\t" + dataset.name();
    }
}
