package io.hdmcp.query.plan;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static io.hdmcp.model.error.ErrorCode.NOT_FETCHED;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;

import io.hdmcp.connector.Catalog;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.View;
import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.GuardedQuery;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Resolves the table names in SQL to datasets. Any other name is rejected, which keeps a file path that is written as a
 * table name from reaching the engine.
 */
public final class TableResolver {
    private TableResolver() {}

    static List<Dataset> inCatalog(List<String> tables, Catalog catalog, List<String> views, String connectorName) {
        return tables.stream()
                .map(table -> catalog.find(table)
                        .orElseThrow(() -> catalog.unusableReason(table)
                                .or(() -> catalog.unusableReason(withoutFlowsSuffix(table)))
                                .map(reason -> new Failure(
                                        UPSTREAM,
                                        "Dataset " + Failure.quote(table) + " cannot be used: " + reason
                                                + ". Tell the operator of Proxy '" + connectorName + "'."))
                                .orElseGet(() -> unknownTable(
                                        INVALID_SQL,
                                        table,
                                        "Proxy '" + connectorName + "' has no dataset " + Failure.quote(table)
                                                + ". It has: " + namesOf(catalog, views) + "."
                                                + flowViewAdvice(table, catalog)))))
                .toList();
    }

    private static String withoutFlowsSuffix(String table) {
        return table.replaceFirst("(?i)" + View.FLOWS_SUFFIX + "$", "");
    }

    private static String flowViewAdvice(String unknownTable, Catalog catalog) {
        return catalog.find(withoutFlowsSuffix(unknownTable)).isPresent()
                ? " Only a dataset in a known flow format has a flow view."
                : "";
    }

    public static List<Dataset> inFetch(GuardedQuery query, List<Dataset> fetched, List<String> views) {
        Catalog held = new Catalog(fetched, Map.of());
        return query.references().tables().stream()
                .map(
                        table -> held.find(table)
                                .orElseThrow(
                                        () -> unknownTable(
                                                NOT_FETCHED,
                                                table,
                                                "This fetch does not hold " + Failure.quote(table) + "; it holds: "
                                                        + namesOf(held, views)
                                                        + ". Fetch again with execute_hd_query, using SQL that names every dataset needed.")))
                .toList();
    }

    /** Includes the unusable datasets, because a dataset counts as unusable while it is being imported. */
    private static String namesOf(Catalog catalog, List<String> views) {
        return commaSeparated(Stream.of(catalog.names(), catalog.unusable().keySet(), views)
                .flatMap(Collection::stream)
                .distinct()
                .toList());
    }

    private static Failure unknownTable(ErrorCode code, String table, String message) {
        return table.contains("/") || table.contains(".")
                ? new Failure(REFUSED, "Files cannot be read, and no setting allows it. " + message)
                : new Failure(code, message);
    }

    public static String commaSeparated(Collection<String> names) {
        return names.isEmpty() ? "none" : String.join(", ", names);
    }
}
