package io.hdmcp.localhd;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Json;
import java.util.List;
import java.util.Locale;

/** Builds the local Proxy's metadata replies: the schema, the batch listings and their summaries. */
final class ProxyListings {
    private static final int PAGE_BATCHES = 1000;

    private ProxyListings() {}

    static ObjectNode schema(List<VersionedDataset> datasets) {
        ObjectNode schema = Json.object();
        schema.putArray("datasets")
                .addAll(datasets.stream().map(ProxyListings::describe).toList());
        return schema;
    }

    private static ObjectNode describe(VersionedDataset versioned) {
        try {
            VersionedDataset.Version latest = versioned.latest();
            ObjectNode entry = describe(latest.dataset());
            List<String> notes = latest.snapshot().notes();
            return notes.isEmpty() ? entry : entry.set("notes", Json.array(notes));
        } catch (VersionedDataset.UnavailableException unusable) {
            return Json.object()
                    .put("id", versioned.name())
                    .put("name", versioned.name())
                    .put("error", unusable.reason);
        }
    }

    private static ObjectNode describe(Dataset dataset) {
        ObjectNode entry = Json.object()
                .put("id", dataset.id())
                .put("name", dataset.name())
                .put("purpose", dataset.description())
                .put("record_len", dataset.recordBytes())
                .put("dataset_type", dataset.timeSeries() ? "time_series" : "other");
        if (dataset.timeField() != null) {
            entry.put("time_index_field", dataset.fields().indexOf(dataset.timeField()))
                    .put("time_index_interval", dataset.batchSeconds());
        }
        ArrayNode compressed = entry.putArray("compressed_time_fields");
        ArrayNode fields = entry.putArray("fields");
        for (Field field : dataset.fields()) {
            ObjectNode described = fields.addObject()
                    .put("name", field.name())
                    .put("type", field.type().schemaName())
                    .put("purpose", field.description())
                    .put("first_byte_position", field.position())
                    .put("last_byte_position", field.position() + field.bytes());
            if (field.isNullable()) {
                described.put("null_bit", field.nullBit());
            }
            if (field.offsetUnit() != null) {
                compressed
                        .addObject()
                        .put("name", field.name())
                        .put("time_compression", field.offsetUnit().name().toLowerCase(Locale.ROOT));
            }
        }
        return entry;
    }

    /**
     * Returns one page of a batch listing. The cursor is the id of the next batch, which includes the version number,
     * so that all pages come from the same version.
     */
    static ObjectNode page(VersionedDataset.Version version, long from, long to) {
        List<DatasetSnapshot.Batch> batches =
                version.snapshot().batches(from, to).limit(PAGE_BATCHES + 1).toList();
        BatchIds ids = new BatchIds(version);
        ObjectNode page = Json.object();
        ArrayNode entries = page.putArray("batches");
        batches.stream()
                .limit(PAGE_BATCHES)
                .forEach(batch -> entries.addObject()
                        .put("id", ids.of(batch))
                        .put("start_time", batch.start())
                        .put("records", batch.records()));
        return batches.size() > PAGE_BATCHES ? page.put("next", ids.of(batches.get(PAGE_BATCHES))) : page;
    }

    static ObjectNode summary(DatasetSnapshot snapshot, long from, long to) {
        List<DatasetSnapshot.Batch> batches = snapshot.batches(from, to).toList();
        ObjectNode summary = Json.object()
                .put("batch_count", batches.size())
                .put(
                        "records",
                        batches.stream()
                                .mapToLong(DatasetSnapshot.Batch::records)
                                .sum());
        return batches.isEmpty()
                ? summary.putNull("start_time").putNull("end_time")
                : summary.put("start_time", batches.get(0).start())
                        .put(
                                "end_time",
                                batches.get(batches.size() - 1).start()
                                        + snapshot.dataset().batchSeconds());
    }
}
