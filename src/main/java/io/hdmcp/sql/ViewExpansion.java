package io.hdmcp.sql;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.View;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.guard.SqlGuard;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.SqlErrors;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Replaces each reference to a view with the view's SQL. All later steps see only datasets, so pushdown and the access
 * rules need no special handling of views.
 */
final class ViewExpansion {
    private final SqlParser parser;
    private final Set<View> usedFlowViews = new LinkedHashSet<>();

    /** The case-folded names of the tables that are read other than through a flow view. */
    private final Set<String> directTables = new HashSet<>();

    /** The columns that are named outside the flow views. */
    private final Set<String> namedColumns = new HashSet<>();

    ViewExpansion(SqlParser parser) {
        this.parser = parser;
    }

    ParsedStatement apply(ParsedStatement statement, Definitions definitions) {
        return expand(statement, definitions.flows(), definitions.views());
    }

    /** {@code flows} is visible only in this statement, and not inside the views. */
    private ParsedStatement expand(ParsedStatement statement, @Nullable View flows, List<View> views) {
        namedColumns.addAll(SyntaxTree.columnNamesIn(statement.tree.root()));
        Map<JsonNode, ObjectNode> queryOfReference = new HashMap<>();
        SqlGuard.forEachTable(statement.tree, (reference, isCte) -> {
            String name = reference.path("table_name").asText();
            Stream.concat(Stream.ofNullable(flows), views.stream())
                    .filter(view -> view.isNamed(name))
                    .findFirst()
                    .ifPresentOrElse(
                            view -> queryOfReference.put(reference, queryOf(view, views, isCte)),
                            () -> directTables.add(SqlNames.foldCase(name)));
        });
        return queryOfReference.isEmpty()
                ? statement
                : statement.rewrite((node, enclosing) -> replace(node, queryOfReference), parser);
    }

    private Optional<ObjectNode> replace(ObjectNode node, Map<JsonNode, ObjectNode> queryOfReference) {
        return Optional.ofNullable(node.has("table_name") ? queryOfReference.get(node) : null)
                .map(query -> {
                    if (node.path("alias").asText().isEmpty()) {
                        node.put("alias", node.path("table_name").asText());
                    }
                    ObjectNode subquery = SyntaxTemplate.subquery("FROM t", node, parser);
                    subquery.withObjectProperty("subquery").set("node", query);
                    return subquery;
                });
    }

    /**
     * Returns the view's query, with the views that it reads expanded. Inside a view, its own name refers to the
     * dataset or view that it shadows, so views cannot form a cycle.
     */
    private ObjectNode queryOf(View view, List<View> views, Predicate<String> isCte) {
        SyntaxTree tree;
        try {
            ParsedStatement own = GuardedQuery.parseStatement(view.sql(), parser);
            tree = view.flows() != null
                    ? own.tree
                    : expand(
                                    own,
                                    null,
                                    views.stream()
                                            .filter(other -> !other.equals(view))
                                            .toList())
                            .tree;
        } catch (Failure invalid) {
            throw new Failure(
                    invalid.code(), "In the view " + Failure.quote(view.name()) + ": " + invalid.getMessage());
        }
        if (view.flows() != null) {
            usedFlowViews.add(view);
        }
        for (String table : SqlGuard.forCallerSql().check(tree).tables()) {
            if (isCte.test(SqlNames.foldCase(table))) {
                throw new Failure(
                        INVALID_SQL,
                        "The view " + Failure.quote(view.name()) + " reads the dataset " + Failure.quote(table)
                                + ", but a CTE of the same name hides that dataset. Rename the CTE.");
            }
        }
        // Without locations of its own, an error inside the view points at the view's name in the caller's SQL.
        SyntaxTree.forEachObject(tree.root(), node -> ((ObjectNode) node).remove("query_location"));
        return tree.root();
    }

    /**
     * Adds a flow view's columns to an error that lists columns. The binder sees only datasets, so its list alone would
     * mislead a caller who queried the view.
     */
    Failure withViewColumns(Failure failure) {
        return usedFlowViews.stream()
                .findFirst()
                .map(view -> SqlErrors.withColumnsOf(
                        view.name(), requireNonNull(view.flows()).columns(), failure))
                .orElse(failure);
    }

    /** Returns the notes for the caller about the views and the {@code datasets} that the statement reads. */
    List<String> notes(List<Dataset> datasets) {
        List<String> notes = new ArrayList<>();
        datasets.stream()
                .filter(dataset -> directTables.contains(SqlNames.foldCase(dataset.name())))
                .forEach(dataset -> dataset.samplingNote().ifPresent(notes::add));
        for (View view : usedFlowViews) {
            View.Flows flows = requireNonNull(view.flows());
            notes.addAll(flows.notes());
            List<String> lacking = flows.lackingColumns().stream()
                    .filter(namedColumns::contains)
                    .toList();
            if (!lacking.isEmpty()) {
                notes.add("In '" + view.name() + "', every row has NULL for " + String.join(" and ", lacking)
                        + ", which its dataset lacks.");
            }
        }
        return notes;
    }
}
