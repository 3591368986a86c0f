package io.hdmcp.model;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A named query that is substituted wherever its name is used as a table. A view grants no access: the datasets that it
 * reads are fetched and checked as if the caller had named them.
 *
 * @param flows the details of a flow view, or null for a view that the operator defined
 */
public record View(
        String name,
        String description,
        String sql,
        @Nullable Flows flows) implements Serializable {
    /** The suffix that is appended to a dataset's name to form the name of its flow view. */
    public static final String FLOWS_SUFFIX = "_flows";

    /**
     * The details of a flow view, which presents a dataset's records with the standard flow columns.
     *
     * @param lackingColumns the columns that are always NULL, because the dataset has no data for them
     * @param notes caveats for anyone who reads a result from the view
     */
    public record Flows(String dataset, List<Field> columns, List<String> lackingColumns, List<String> notes)
            implements Serializable {}

    /** The dataset after which a flow view is named. */
    public String datasetName() {
        return name.replaceFirst(FLOWS_SUFFIX + "$", "");
    }

    public boolean isNamed(String other) {
        return SqlNames.foldCase(name).equals(SqlNames.foldCase(other));
    }
}
