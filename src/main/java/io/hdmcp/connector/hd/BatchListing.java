package io.hdmcp.connector.hd;

import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.connector.DatasetExtent;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.connector.http.ConnectorHttpClient;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Asks the Proxy, page by page, which batches of a dataset overlap a window. */
final class BatchListing {
    /** Two years of one-minute batches. */
    private static final int MAX_BATCHES = 1_100_000;

    private static final Pattern BATCH_ID = Pattern.compile("[0-9a-fA-F]{128}");

    private final ProxyClient proxy;
    private final FetchContext context;
    private final Dataset dataset;
    private final Map<String, Batch> batches = new LinkedHashMap<>();
    private final Set<String> cursors = new HashSet<>();

    record Batch(String id, long start, long records) {}

    BatchListing(ProxyClient proxy, FetchContext context, Dataset dataset) {
        this.proxy = proxy;
        this.context = context;
        this.dataset = dataset;
    }

    Future<DatasetExtent> summary() {
        return proxy.get(context, path() + "&summary=true").map(summary -> {
            long records = count(summary.path("records"));
            boolean hasSpan = dataset.timeSeries() && summary.hasNonNull("start_time");
            return new DatasetExtent(
                    records,
                    hasSpan ? new TimeWindow(time(summary.path("start_time")), time(summary.path("end_time"))) : null);
        });
    }

    Future<List<Batch>> list(TimeWindow window) {
        String bounds = (window.isFullScan() ? "" : "&start_time=" + window.start()) + "&end_time=" + window.end();
        Promise<List<Batch>> all = Promise.promise();
        readPages(path() + (dataset.timeSeries() ? bounds : ""), "", window, all);
        return all.future();
    }

    /** Reads the remaining pages into one promise. A chain of one future per page would overflow the stack. */
    private void readPages(String request, String cursor, TimeWindow window, Promise<List<Batch>> all) {
        proxy.get(context, cursor.isEmpty() ? request : request + "&cursor=" + ConnectorHttpClient.encode(cursor))
                .map(page -> add(page, window))
                .onFailure(all::fail)
                .onSuccess(next -> {
                    if (next.isEmpty()) {
                        all.complete(List.copyOf(batches.values()));
                    } else {
                        readPages(request, next, window, all);
                    }
                });
    }

    /** Adds a page's batches, and returns the cursor of the next page, or an empty string after the last page. */
    private String add(JsonNode page, TimeWindow window) {
        JsonNode next = page.path("next");
        if (!page.path("batches").isArray() || next.isContainerNode()) {
            throw proxy.protocolViolation(
                    "a batch listing without a list of batches, or with a cursor that is not text");
        }
        for (JsonNode entry : page.path("batches")) {
            Batch batch = batch(entry);
            // Batches are keyed by id, so that a batch that appears on two pages is not fetched twice.
            if (dataset.batchSeconds() == 0
                    || window.overlapSeconds(batch.start(), batch.start() + dataset.batchSeconds()) > 0) {
                batches.put(batch.id(), batch);
            }
        }
        if (batches.size() > MAX_BATCHES) {
            throw new Failure(TOO_LARGE, "The window spans more than " + MAX_BATCHES + " batches. Use a shorter one.");
        }
        if (!cursors.add(next.asText(""))) {
            throw proxy.protocolViolation("the same cursor twice in one batch listing");
        }
        return next.asText("");
    }

    private Batch batch(JsonNode entry) {
        String id = entry.path("id").asText();
        if (!BATCH_ID.matcher(id).matches()) {
            throw proxy.protocolViolation("a batch id that is not 128 hex digits");
        }
        long start = time(entry.path("start_time"));
        if (dataset.batchSeconds() > 0 && start % dataset.batchSeconds() != 0) {
            throw proxy.protocolViolation("a batch that starts at " + start
                    + ", which is not a multiple of the dataset's time_index_interval");
        }
        return new Batch(id, start, count(entry.path("records")));
    }

    /** Reads Unix seconds in the years 1 to 9999. That range also rejects a time that was sent in milliseconds. */
    private long time(JsonNode seconds) {
        return Json.wholeNumber(seconds, -62_135_596_800L, 253_402_300_800L)
                .orElseThrow(() -> proxy.protocolViolation("a batch time that is not in Unix seconds"));
    }

    private long count(JsonNode records) {
        return Json.wholeNumber(records, 0, Long.MAX_VALUE)
                .orElseThrow(() -> proxy.protocolViolation("a record count that is not a whole number"));
    }

    private String path() {
        return "/v1/hd/batches?dataset_id=" + ConnectorHttpClient.encode(dataset.id());
    }
}
