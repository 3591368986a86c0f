package io.hdmcp.local;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.json.Json;
import io.hdmcp.local.store.Store;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Field;
import java.util.List;
import java.util.Locale;

/** The local Proxy's replies that move no records. */
final class Listings {
    private static final int PAGE_BATCHES = 1000;

    private Listings() {}

    static ObjectNode schema(List<Store> stores) {
        ObjectNode schema = Json.object();
        schema.putArray("datasets")
                .addAll(stores.stream().map(store -> describe(store.dataset())).toList());
        return schema;
    }

    private static ObjectNode describe(Dataset dataset) {
        ObjectNode entry = Json.object()
                .put("id", dataset.id())
                .put("name", dataset.name())
                .put("purpose", dataset.purpose())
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
                    .put("purpose", field.purpose())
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

    /** The cursor is the start of the first batch not yet listed. */
    static ObjectNode page(Store store, long from, long to) {
        List<Store.Batch> batches =
                store.batches(from, to).limit(PAGE_BATCHES + 1).toList();
        BatchIds ids = new BatchIds(store.dataset());
        ObjectNode page = Json.object();
        ArrayNode entries = page.putArray("batches");
        batches.stream()
                .limit(PAGE_BATCHES)
                .forEach(batch -> entries.addObject()
                        .put("id", ids.of(batch))
                        .put("start_time", batch.start())
                        .put("records", batch.records()));
        return batches.size() > PAGE_BATCHES
                ? page.put("next", Long.toString(batches.get(PAGE_BATCHES).start()))
                : page;
    }

    static ObjectNode summary(Store store, long from, long to) {
        List<Store.Batch> batches = store.batches(from, to).toList();
        ObjectNode summary = Json.object()
                .put("batch_count", batches.size())
                .put("records", batches.stream().mapToLong(Store.Batch::records).sum());
        return batches.isEmpty()
                ? summary.putNull("start_time").putNull("end_time")
                : summary.put("start_time", batches.get(0).start())
                        .put(
                                "end_time",
                                batches.get(batches.size() - 1).start()
                                        + store.dataset().batchSeconds());
    }
}
