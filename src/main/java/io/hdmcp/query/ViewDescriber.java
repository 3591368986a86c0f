package io.hdmcp.query;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.connector.Catalog;
import io.hdmcp.engine.Engine;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Json;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.View;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.plan.PlanningTasks;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.sql.Definitions;
import io.hdmcp.sql.StatementContext;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Builds the entries of {@code describe_hd} for views. A flow view declares its columns, but the columns of a view that
 * the operator defined are found by binding its SQL in the engine.
 */
record ViewDescriber(RunningQuery running, Engine engine) {
    /**
     * Adds an entry for each of the {@code wanted} views. {@code definitions} must include the catalog's flow views.
     */
    Future<?> describe(
            List<View> wanted, ArrayNode entries, Definitions definitions, Catalog catalog, String connectorName) {
        List<Dataset> tables = Stream.concat(catalog.datasets().stream(), catalog.unlisted().stream())
                .toList();
        List<Future<?>> bound = new ArrayList<>();
        for (View view : wanted) {
            ObjectNode entry = entries.addObject().put("name", view.name()).put("description", view.description());
            if (view.flows() != null) {
                entry.put("dataset", view.datasetName());
                addFlowColumns(entry, view.flows());
            } else {
                StatementContext context = new StatementContext(
                        running.now, new TimeWindow(null, running.now), definitions.usedBy(view.name()));
                bound.add(addBoundColumns(
                        entry, new PlanningTasks.DescribeView(view.name(), connectorName, tables, context)));
            }
        }
        return Future.all(bound);
    }

    private static void addFlowColumns(ObjectNode entry, View.Flows flows) {
        if (!flows.lackingColumns().contains("ts")) {
            entry.put("time_column", "ts");
        }
        if (!flows.lackingColumns().contains("end_ts")) {
            entry.put("end_expression", "end_ts");
        }
        ArrayNode columns = entry.putArray("columns");
        for (Field field : flows.columns()) {
            CatalogDescriber.addColumn(
                    columns,
                    flows.lackingColumns().contains(field.name()) ? field.withDescription("Always NULL here.") : field);
        }
        if (!flows.notes().isEmpty()) {
            entry.set("notes", Json.array(flows.notes()));
        }
    }

    private Future<?> addBoundColumns(ObjectNode entry, PlanningTasks.DescribeView task) {
        return running.runWithoutRecords(engine, task)
                .map(columns -> entry.<ObjectNode>set("columns", QueryResult.columnsJson(columns)))
                .otherwise(cause -> entry.put("error", Failure.from(cause).text()));
    }
}
