package io.hdmcp.query;

import static io.hdmcp.failure.Code.INVALID_ARGUMENT;
import static io.hdmcp.failure.Code.REFUSED;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Field;
import io.hdmcp.schema.Names;
import io.hdmcp.schema.Window;
import io.hdmcp.source.Catalog;
import io.hdmcp.source.Errand;
import io.hdmcp.source.Extent;
import io.hdmcp.source.Source;
import io.vertx.core.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds the answer of {@code describe_hd} from what each Proxy says now. */
final class Describer {
    /** A Proxy that hangs must not cost the caller the others' descriptions. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    /** Past this many, a listing would crowd the rest out of a model's context. */
    private static final int MAX_COLUMNS = 400;

    private final RunningQuery running;
    private final @Nullable String wanted;
    private final Set<String> datasetNames = new LinkedHashSet<>();

    /** {@code wanted} narrows the answer to one dataset. */
    Describer(RunningQuery running, @Nullable String wanted) {
        this.running = running;
        this.wanted = wanted;
    }

    Future<ObjectNode> describe(List<Proxies.Proxy> proxies, Optional<String> listProblem) {
        running.enter(Phase.PLANNING, "waiting for the Proxies");
        List<Future<ObjectNode>> described =
                proxies.stream().map(this::describe).toList();
        return Future.all(described).map(all -> {
            ObjectNode catalog = Json.object();
            catalog.putArray("proxies")
                    .addAll(described.stream().map(Future::result).toList());
            catalog.put("now", running.now)
                    .put("now_iso", Instant.ofEpochSecond(running.now).toString());
            ArrayNode notes = catalog.putArray("notes");
            listProblem.ifPresent(notes::add);
            if (wanted != null) {
                checkFound(catalog, wanted);
            } else if (catalog.findValues("columns").stream()
                            .mapToInt(JsonNode::size)
                            .sum()
                    > MAX_COLUMNS) {
                catalog.findParents("columns").forEach(dataset -> ((ObjectNode) dataset).remove("columns"));
                notes.add("There are too many columns to list. Pass dataset to see those of one.");
            }
            return catalog;
        });
    }

    private void checkFound(ObjectNode catalog, String dataset) {
        boolean mayExist = catalog.path("proxies")
                .valueStream()
                .anyMatch(proxy -> proxy.has("error") || !proxy.path("datasets").isEmpty());
        if (!mayExist) {
            throw new Failure(
                    INVALID_ARGUMENT,
                    "There is no dataset " + Failure.quote(dataset) + ". Pass one of: "
                            + TableNames.listed(datasetNames) + ".");
        }
    }

    private Future<ObjectNode> describe(Proxies.Proxy proxy) {
        ObjectNode entry = Json.object()
                .put("name", proxy.name())
                .put("state", "up")
                .put("full_scan", proxy.config().fullScan().name().toLowerCase(Locale.ROOT));
        Source source = proxy.source();
        return running.briefly(
                        proxy,
                        PATIENCE,
                        errand -> source.catalog(errand)
                                .compose(catalog -> addDatasets(entry, catalog, source, errand))
                                .map(entry))
                .otherwise(cause -> {
                    Failure failure = Failure.from(cause);
                    return entry.put("state", failure.code() == REFUSED ? "refused" : "down")
                            .put("error", failure.text());
                });
    }

    private Future<?> addDatasets(ObjectNode proxy, Catalog catalog, Source source, Errand errand) {
        if (!catalog.warnings().isEmpty()) {
            proxy.set("warnings", Json.array(catalog.warnings()));
        }
        ArrayNode entries = proxy.putArray("datasets");
        datasetNames.addAll(catalog.names());
        List<Future<?>> extents = new ArrayList<>();
        for (Dataset dataset : catalog.datasets()) {
            if (isWanted(dataset.name())) {
                ObjectNode entry = layout(dataset);
                if (!catalog.notesOn(dataset).isEmpty()) {
                    entry.set("notes", Json.array(catalog.notesOn(dataset)));
                }
                entries.add(entry);
                extents.add(source.extent(errand, dataset)
                        .map(extent -> addExtent(entry, extent))
                        .otherwise(
                                cause -> entry.put("error", Failure.from(cause).text())));
            }
        }
        catalog.unusable().forEach((name, why) -> {
            if (isWanted(name)) {
                entries.addObject().put("name", name).put("error", "This dataset cannot be used: " + why + ".");
            }
        });
        return Future.all(extents);
    }

    private boolean isWanted(String name) {
        return wanted == null || Names.key(wanted).equals(Names.key(name));
    }

    private static ObjectNode layout(Dataset dataset) {
        Field time = dataset.timeField();
        ObjectNode entry = Json.object()
                .put("name", dataset.name())
                .put("description", dataset.purpose())
                .put("type", dataset.timeSeries() ? "time_series" : "other")
                .put("time_column", time == null ? null : time.name());
        ArrayNode columns = entry.putArray("columns");
        for (Field field : dataset.fields()) {
            ObjectNode column = columns.addObject().put("name", field.name()).put("type", field.typeName());
            if (field.isNullable()) {
                column.put("nullable", true);
            }
            if (field.equals(time) && !field.isTimestamp()) {
                column.put("unit", "Unix seconds");
            }
            if (!field.purpose().isEmpty()) {
                column.put("description", field.purpose());
            }
        }
        return entry;
    }

    private static ObjectNode addExtent(ObjectNode entry, Extent extent) {
        Window span = extent.span();
        entry.put("records", extent.records());
        return span == null
                ? entry
                : entry.put("start_time", span.start())
                        .put("end_time", span.end())
                        .put("time_range", span.toString());
    }
}
