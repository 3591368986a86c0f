package io.hdmcp.connector.hd;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.connector.Catalog;
import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads a Proxy's schema. An invalid dataset is listed as unusable with the reason, and does not affect the others. */
final class SchemaReader {
    private static final int MAX_NOTES = 10;
    private static final long MAX_BATCH_SECONDS = Duration.ofDays(3660).toSeconds();
    private static final Map<String, TimeUnit> OFFSET_UNITS = Map.of(
            "minutes", TimeUnit.MINUTES,
            "seconds", TimeUnit.SECONDS,
            "milliseconds", TimeUnit.MILLISECONDS,
            "nanoseconds", TimeUnit.NANOSECONDS);

    private static final class UnusableDatasetException extends RuntimeException {
        final String reason;

        UnusableDatasetException(String reason) {
            super(reason, null, false, false);
            this.reason = reason;
        }
    }

    private SchemaReader() {}

    static Catalog read(ArrayNode entries) {
        Map<String, Long> nameCounts = entries.valueStream()
                .collect(Collectors.groupingBy(entry -> SqlNames.foldCase(nameOf(entry)), Collectors.counting()));
        List<Dataset> datasets = new ArrayList<>();
        Map<String, String> unusable = new LinkedHashMap<>();
        Map<String, List<String>> notes = new HashMap<>();
        for (int i = 0; i < entries.size(); i++) {
            String name = nameOf(entries.get(i));
            try {
                require(isValidName(name), "it has no usable name");
                require(nameCounts.getOrDefault(SqlNames.foldCase(name), 0L) == 1, "another dataset has the same name");
                JsonNode entry = entries.get(i);
                require(
                        !entry.path("error").isTextual(),
                        Catalog.asSentenceFragment(entry.path("error").asText()));
                datasets.add(dataset(name, entry));
                notes.put(
                        name,
                        entry.path("notes")
                                .valueStream()
                                .limit(MAX_NOTES)
                                .map(note -> Catalog.asSentenceFragment(note.asText()))
                                .toList());
            } catch (UnusableDatasetException cause) {
                unusable.put(isValidName(name) ? name : "#" + i, cause.reason);
            }
        }
        return new Catalog(List.copyOf(datasets), Collections.unmodifiableMap(unusable), List.of(), notes);
    }

    private static String nameOf(JsonNode entry) {
        return entry.path("name").asText(entry.path("id").asText(""));
    }

    private static boolean isValidName(String name) {
        return !name.isEmpty()
                && name.length() <= 255
                && name.codePoints()
                        .noneMatch(character -> Character.isISOControl(character)
                                || Character.getType(character) == Character.SURROGATE);
    }

    private static Dataset dataset(String name, JsonNode entry) {
        int recordBytes = (int) number(entry, "record_len", 1, WireLimits.MAX_RECORD_BYTES, "its");
        List<Field> fields = fields(entry, recordBytes);
        String id =
                entry.path("id").asText("").isEmpty() ? name : entry.path("id").asText();
        String description = entry.path("purpose").asText("");
        if (!isTimeSeries(entry)) {
            return new Dataset(id, name, description, recordBytes, List.copyOf(fields), false, null, 0);
        }
        int timeIndex = timeIndex(entry, fields);
        // The batch length is optional if each record has its own time.
        long batchSeconds = timeIndex >= 0 && Json.isAbsent(entry.path("time_index_interval"))
                ? 0
                : number(entry, "time_index_interval", 1, MAX_BATCH_SECONDS, "its");
        if (timeIndex >= 0) {
            fields.set(timeIndex, asTimeField(fields.get(timeIndex)));
        }
        Field time = timeIndex >= 0 ? fields.get(timeIndex) : null;
        return new Dataset(id, name, description, recordBytes, List.copyOf(fields), true, time, batchSeconds);
    }

    private static boolean isTimeSeries(JsonNode entry) {
        if (!entry.hasNonNull("dataset_type")) {
            return entry.hasNonNull("time_index_field") || entry.hasNonNull("time_index_interval");
        }
        String type = entry.path("dataset_type").asText();
        require(
                type.equals("time_series") || type.equals("other"),
                "its dataset_type " + Failure.quote(type) + " is unknown");
        return type.equals("time_series");
    }

    /** Returns the index of the time field, or -1 if the records hold no time. */
    private static int timeIndex(JsonNode entry, List<Field> fields) {
        JsonNode reference = entry.path("time_index_field");
        if (Json.isAbsent(reference)) {
            return -1;
        }
        if (!reference.isTextual()) {
            return (int) number(entry, "time_index_field", 0, fields.size() - 1L, "its");
        }
        int index = fields.stream().map(Field::name).toList().indexOf(reference.asText());
        // HD's published JSON Schema allows the field that determines the batch id to be omitted from the record.
        require(
                index >= 0 || reference.equals(entry.path("batch_id_field").path("name")),
                "its time_index_field " + Failure.quote(reference.asText()) + " is not one of its fields");
        return index;
    }

    private static Field asTimeField(Field field) {
        require(
                field.isTimestamp() || field.type().isInteger(),
                "its time field " + Failure.quote(field.name()) + " is a "
                        + field.type().schemaName() + ", which holds no time");
        return new Field(
                field.name(),
                field.type(),
                field.position(),
                field.bytes(),
                Field.NEVER_NULL,
                field.offsetUnit(),
                field.description());
    }

    private static List<Field> fields(JsonNode entry, int recordBytes) {
        JsonNode entries = entry.path("fields");
        require(
                entries.isArray() && !entries.isEmpty() && entries.size() <= Dataset.MAX_FIELDS,
                "it must have 1 to " + Dataset.MAX_FIELDS + " fields");
        Map<String, TimeUnit> offsetUnits = offsetUnits(entry.path("compressed_time_fields"));
        Set<String> names = new HashSet<>();
        List<Field> fields = new ArrayList<>();
        for (JsonNode field : entries) {
            String name = field.path("name").asText("");
            require(isValidName(name), "field " + fields.size() + " has no usable name");
            require(names.add(SqlNames.foldCase(name)), "two fields are named " + Failure.quote(name));
            fields.add(field(name, field, recordBytes, offsetUnits.remove(name)));
        }
        // A text field's slot must not overlap any other field. Otherwise several texts could share one length, or the
        // same bytes could be read both as a slot and as a value.
        List<Integer> slots = fields.stream()
                .filter(field -> field.type() == FieldType.TEXT)
                .map(Field::position)
                .sorted()
                .toList();
        require(
                fields.stream()
                        .allMatch(field -> slots.stream()
                                        .filter(slot -> slot < field.position() + field.bytes()
                                                && field.position() < slot + Long.BYTES)
                                        .count()
                                == (field.type() == FieldType.TEXT ? 1 : 0)),
                "a text field overlaps another");
        require(
                offsetUnits.isEmpty(),
                "its compressed time " + Failure.quote(String.join(", ", offsetUnits.keySet()))
                        + " is not one of its fields");
        return fields;
    }

    private static Map<String, TimeUnit> offsetUnits(JsonNode compressed) {
        require(compressed.isArray() || Json.isAbsent(compressed), "its compressed_time_fields is not a list");
        Map<String, TimeUnit> units = new HashMap<>();
        for (JsonNode entry : compressed) {
            require(entry.path("name").isTextual(), "an entry of its compressed_time_fields has no name");
            String unit = entry.path("time_compression").asText("none");
            if (!unit.equals("none")) {
                require(OFFSET_UNITS.containsKey(unit), "its time_compression " + Failure.quote(unit) + " is unknown");
                require(
                        units.put(entry.path("name").asText(), OFFSET_UNITS.get(unit)) == null,
                        "a field is listed twice in its compressed_time_fields");
            }
        }
        return units;
    }

    private static Field field(String name, JsonNode entry, int recordBytes, @Nullable TimeUnit offsetUnit) {
        String subject = "field " + Failure.quote(name);
        String typeName = entry.path("type").asText();
        FieldType type = FieldType.named(typeName)
                .orElseThrow(() ->
                        new UnusableDatasetException(subject + " has the unknown type " + Failure.quote(typeName)));
        int first = (int) number(entry, "first_byte_position", 0, recordBytes - 1L, "in " + subject + ",");
        int bytes = (int) number(entry, "last_byte_position", first + 1L, recordBytes, "in " + subject + ",") - first;
        require(
                type == FieldType.STRING || bytes == type.bytes(),
                subject + " is a " + typeName + " but spans " + bytes + " bytes");
        require(
                offsetUnit == null || type == FieldType.TIMESTAMP || (type.isInteger() && bytes <= Long.BYTES),
                subject + " is a compressed time but not an integer of up to 64 bits");
        int nullBit = entry.hasNonNull("null_bit")
                ? (int) number(entry, "null_bit", 0, recordBytes * 8L - 1, "in " + subject + ",")
                : Field.NEVER_NULL;
        return new Field(
                name,
                type,
                first,
                bytes,
                nullBit,
                offsetUnit,
                entry.path("purpose").asText(""));
    }

    private static long number(JsonNode entry, String key, long min, long max, String whose) {
        return Json.wholeNumber(entry.path(key), min, max)
                .orElseThrow(() -> new UnusableDatasetException(
                        whose + " " + key + " must be a whole number from " + min + " to " + max));
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw new UnusableDatasetException(problem);
        }
    }
}
