package io.hdmcp.model;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * SQL that takes the place of a table's name. A view is no access rule: what it reads is fetched and checked as if the caller had named it.
 *
 * @param flows null for a view of the operator's
 */
public record View(
        String name,
        String description,
        String sql,
        @Nullable Flows flows) implements Serializable {
    /** A dataset's flow view has its name, and this after it. */
    public static final String FLOWS_SUFFIX = "_flows";

    /**
     * What is known of a flow view.
     *
     * @param lackingColumns those that are always NULL, because the dataset has nothing for them
     * @param notes what anyone who gets an answer from it should know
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
