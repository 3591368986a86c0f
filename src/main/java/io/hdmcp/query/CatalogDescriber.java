package io.hdmcp.query;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static io.hdmcp.model.error.ErrorCode.REFUSED;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.connector.Catalog;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.DatasetExtent;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.View;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.plan.TableResolver;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.run.ConnectorRegistry;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.sql.Definitions;
import io.vertx.core.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds the answer of {@code describe_hd} from each connector's current catalog. */
final class CatalogDescriber {
    /** Limits the wait for each connector, so that the others are still described if one hangs. */
    private static final Duration CONNECTOR_TIMEOUT = Duration.ofSeconds(5);
    /** Long enough for a small import to finish. For a longer import, the answer reports the progress. */
    private static final Duration IMPORT_TIMEOUT = Duration.ofSeconds(3);
    /** Above this many columns the answer omits them, because they would fill too much of a model's context. */
    private static final int MAX_COLUMNS = 400;

    private static final int MAX_NETWORK_NAMES = 100;

    private final RunningQuery running;
    private final ViewDescriber views;
    private final Function<ConnectorRegistry.Registration, Definitions> definitionsOf;
    private final @Nullable String requestedDataset;
    private final boolean showsValues;
    private final Set<String> datasetNames = new LinkedHashSet<>();

    /**
     * {@code requestedDataset} limits the answer to one dataset. {@code showsValues} must be true only for callers who
     * may run SQL, because the listed values of a column reveal the content of records.
     */
    CatalogDescriber(
            RunningQuery running,
            ViewDescriber views,
            Function<ConnectorRegistry.Registration, Definitions> definitionsOf,
            @Nullable String requestedDataset,
            boolean showsValues) {
        this.views = views;
        this.definitionsOf = definitionsOf;
        this.showsValues = showsValues;
        this.running = running;
        this.requestedDataset = requestedDataset;
    }

    Future<ObjectNode> describe(
            List<ConnectorRegistry.Registration> connectors, Optional<String> listError, Future<List<String>> lookups) {
        running.enterPhase(QueryPhase.PLANNING, "waiting for the Proxies");
        List<Future<ObjectNode>> described =
                connectors.stream().map(this::describe).toList();
        return Future.all(described).compose(all -> lookups).map(functions -> {
            ObjectNode catalog = Json.object();
            catalog.putArray("proxies")
                    .addAll(described.stream().map(Future::result).toList());
            if (!functions.isEmpty()) {
                catalog.set("lookups", Json.array(functions));
            }
            catalog.put("now", running.now)
                    .put("now_iso", Instant.ofEpochSecond(running.now).toString());
            ArrayNode notes = catalog.putArray("notes");
            listError.ifPresent(notes::add);
            if (requestedDataset != null) {
                checkFound(catalog, requestedDataset);
            } else if (catalog.findValues("columns").stream()
                            .mapToInt(JsonNode::size)
                            .sum()
                    > MAX_COLUMNS) {
                catalog.findParents("columns").forEach(dataset -> ((ObjectNode) dataset).remove("columns"));
                notes.add("There are too many columns to list. Pass dataset to see the columns of one dataset.");
            }
            return catalog;
        });
    }

    private void checkFound(ObjectNode catalog, String dataset) {
        boolean mayExist = catalog.path("proxies")
                .valueStream()
                .anyMatch(connector ->
                        connector.has("error") || !connector.path("datasets").isEmpty() || connector.has("views"));
        if (!mayExist) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "There is no dataset " + Failure.quote(dataset) + ". Pass one of: "
                            + TableResolver.commaSeparated(datasetNames) + ".");
        }
    }

    private Future<ObjectNode> describe(ConnectorRegistry.Registration connector) {
        ObjectNode entry = Json.object()
                .put("name", connector.name())
                .put("type", connector.config().type())
                .put("state", "up")
                .put("full_scan", connector.config().fullScan().name().toLowerCase(Locale.ROOT));
        Connector instance = connector.instance();
        return running.callWithTimeout(
                        connector, IMPORT_TIMEOUT, context -> instance.awaitDatasets(context, this::isRequested))
                .transform(waited -> running.callWithTimeout(
                        connector,
                        CONNECTOR_TIMEOUT,
                        context -> instance.catalog(context)
                                .compose(catalog -> addDatasets(entry, catalog, instance, context)
                                        .map(catalog))))
                .compose(catalog -> addDefinitions(entry, catalog, connector))
                .map(entry)
                .otherwise(cause -> {
                    Failure failure = Failure.from(cause);
                    return entry.put("state", failure.code() == REFUSED ? "refused" : "down")
                            .put("error", failure.text());
                });
    }

    private Future<?> addDefinitions(ObjectNode entry, Catalog catalog, ConnectorRegistry.Registration connector) {
        Definitions definitions = definitionsOf.apply(connector).withViews(catalog.flowViews());
        List<String> networks = definitions.networks().names().values().stream()
                .distinct()
                .sorted()
                .limit(MAX_NETWORK_NAMES)
                .toList();
        if (!networks.isEmpty()) {
            entry.set("networks", Json.array(networks));
        }
        datasetNames.addAll(definitions.viewNames());
        Set<String> seen = new HashSet<>();
        List<View> wanted = definitions.views().stream()
                .filter(view -> seen.add(SqlNames.foldCase(view.name())))
                .filter(view -> isRequested(view.name()) || (view.flows() != null && isRequested(view.datasetName())))
                .toList();
        return wanted.isEmpty()
                ? Future.succeededFuture()
                : views.describe(wanted, entry.putArray("views"), definitions, catalog, connector.name());
    }

    private Future<?> addDatasets(ObjectNode connector, Catalog catalog, Connector instance, FetchContext context) {
        if (!catalog.warnings().isEmpty()) {
            connector.set("warnings", Json.array(catalog.warnings()));
        }
        ArrayNode entries = connector.putArray("datasets");
        datasetNames.addAll(catalog.names());
        List<Future<?>> extents = new ArrayList<>();
        for (Dataset dataset : catalog.datasets()) {
            if (isRequested(dataset.name())) {
                ObjectNode entry = describeColumns(dataset);
                List<String> notes = new ArrayList<>(catalog.notesFor(dataset));
                dataset.samplingNote().ifPresent(notes::add);
                catalog.flowViews().stream()
                        .filter(view -> view.isNamed(dataset.name() + View.FLOWS_SUFFIX))
                        .forEach(view -> notes.add("For questions about traffic, query the view " + view.name()
                                + ", which counts both directions and applies sampling."));
                if (!notes.isEmpty()) {
                    entry.set("notes", Json.array(notes));
                }
                entries.add(entry);
                extents.add(instance.extent(context, dataset)
                        .map(extent -> addExtent(entry, extent))
                        .otherwise(
                                cause -> entry.put("error", Failure.from(cause).text())));
            }
        }
        catalog.unusable().forEach((name, reason) -> {
            if (isRequested(name)) {
                entries.addObject().put("name", name).put("error", "This dataset cannot be used: " + reason + ".");
            }
        });
        return Future.all(extents);
    }

    private boolean isRequested(String name) {
        return requestedDataset == null || SqlNames.foldCase(requestedDataset).equals(SqlNames.foldCase(name));
    }

    private static ObjectNode describeColumns(Dataset dataset) {
        Field time = dataset.timeField();
        ObjectNode entry = Json.object()
                .put("name", dataset.name())
                .put("description", dataset.description())
                .put("type", dataset.timeSeries() ? "time_series" : "other")
                .put("time_column", time == null ? null : time.name());
        dataset.lifetimeStartingAtTimeField().ifPresent(lifetime -> entry.put("end_expression", lifetime.endSql("")));
        ArrayNode columns = entry.putArray("columns");
        for (Field field : dataset.fields()) {
            ObjectNode column = addColumn(columns, field);
            if (field.equals(time) && !field.isTimestamp()) {
                column.put("unit", "Unix seconds");
            }
        }
        return entry;
    }

    static ObjectNode addColumn(ArrayNode columns, Field field) {
        ObjectNode column = columns.addObject().put("name", field.name()).put("type", field.typeName());
        if (field.isNullable()) {
            column.put("nullable", true);
        }
        return field.description().isEmpty() ? column : column.put("description", field.description());
    }

    private ObjectNode addExtent(ObjectNode entry, DatasetExtent extent) {
        for (JsonNode column : entry.path("columns")) {
            List<String> values =
                    extent.distinctValues().get(column.path("name").asText());
            if (values != null && showsValues) {
                ((ObjectNode) column).set("values", Json.array(values));
            }
        }
        TimeWindow span = extent.span();
        entry.put("records", extent.records());
        return span == null
                ? entry
                : entry.put("start_time", span.start())
                        .put("end_time", span.end())
                        .put("time_range", span.toString());
    }
}
