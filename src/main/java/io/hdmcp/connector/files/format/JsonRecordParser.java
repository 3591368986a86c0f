package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.hdmcp.connector.files.column.ColumnNames;
import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Parses records that are JSON objects. A nested key becomes a column of its own, so flow.bytes is flow_bytes. */
final class JsonRecordParser implements RecordSyntax.Parser {
    static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
            .build();

    private static final int MAX_NAME_CHARACTERS = 1000;
    private static final int MAX_CACHED_KEYS = 2 * Dataset.MAX_FIELDS;

    private final RecordBuffer out;

    /** The tree of keys seen so far. It is only a cache, which saves looking up each key's column for every record. */
    private Key root = new Key("", "");

    private int keyCount;
    private long record;

    /** A JSON key at one position in the nesting. */
    private static final class Key {
        final SerializedString written;
        final String name;
        final Map<String, Key> children = new HashMap<>();

        RecordBuffer.@Nullable Column column;
        boolean hadValue;
        long lastRecord = -1;

        /**
         * The first key of this key's object when it was last seen. Lines mostly repeat their key order, so this and
         * {@link #next} predict the next key.
         */
        @Nullable
        Key firstChild;

        @Nullable
        Key next;

        Key(String written, String name) {
            this.written = new SerializedString(written);
            this.name = name;
        }
    }

    JsonRecordParser(RecordBuffer out) {
        this.out = out;
    }

    @Override
    public void parse(byte[] bytes, int from, int to) {
        if (keyCount > MAX_CACHED_KEYS) {
            root = new Key("", "");
            keyCount = 0;
        }
        record++;
        try (JsonParser json = JSON.createParser(bytes, from, to - from)) {
            if (json.nextToken() == JsonToken.START_OBJECT) {
                walk(json, root);
                if (json.nextToken() == null) {
                    return;
                }
            }
            throw new BadRecord("the line is not one JSON object");
        } catch (IOException malformed) {
            throw new BadRecord("the line is not a whole JSON object");
        }
    }

    private void walk(JsonParser json, Key object) throws IOException {
        Key previous = null;
        for (Key key = nextKey(json, object, object.firstChild); key != null; key = nextKey(json, object, key.next)) {
            if (previous == null) {
                object.firstChild = key;
            } else {
                previous.next = key;
            }
            previous = key;
            if (key.lastRecord == record) {
                throw new BadRecord("the key " + Failure.quote(key.name) + " is in the line twice");
            }
            key.lastRecord = record;
            JsonToken value = json.nextToken();
            if (value != JsonToken.START_OBJECT) {
                putValue(json, key, value);
            } else {
                walk(json, key);
                if (key.column != null && !key.hadValue) {
                    key.column.isHidden = true;
                }
            }
        }
    }

    /**
     * Returns the object's next key, or null at its end. Comparing with the {@code expected} key is faster than a
     * lookup.
     */
    private @Nullable Key nextKey(JsonParser json, Key object, @Nullable Key expected) throws IOException {
        if (expected == null) {
            json.nextToken();
        } else if (json.nextFieldName(expected.written)) {
            return expected;
        }
        if (json.currentToken() != JsonToken.FIELD_NAME) {
            return null;
        }
        return object.children.computeIfAbsent(json.currentName(), written -> {
            String own = written.isBlank() ? "_" : SqlNames.identifier(written);
            if (object.name.length() + own.length() > MAX_NAME_CHARACTERS
                    || !UTF_8.newEncoder().canEncode(written)) {
                throw new BadRecord("the key " + Failure.quote(own) + " cannot be a column's name");
            }
            keyCount++;
            return new Key(written, object.name.isEmpty() ? own : object.name + "_" + own);
        });
    }

    private void putValue(JsonParser json, Key key, JsonToken value) throws IOException {
        if (value == JsonToken.VALUE_NULL && !key.children.isEmpty()) {
            return;
        }
        RecordBuffer.Column column = key.column;
        if (column == null || column.isDropped()) {
            // Some exporters quote their counters and Unix times, so strings in such columns may be read as numbers.
            column = out.column(
                    key.name,
                    ColumnNames.isQuantity(key.name) || ColumnNames.isInstant(key.name)
                            ? DeclaredType.JSON_VALUE
                            : DeclaredType.STRING);
            key.column = column;
        }
        if (value == JsonToken.VALUE_NULL) {
            return;
        }
        if (column.hasValue()) {
            throw new BadRecord("two of the line's keys would both be named " + Failure.quote(key.name));
        }
        key.hadValue = true;
        column.isHidden = false;
        if (value == JsonToken.START_ARRAY) {
            putList(json, column);
        } else {
            column.put(json.getTextCharacters(), json.getTextOffset(), json.getTextLength());
            if (value != JsonToken.VALUE_STRING) {
                column.declared = DeclaredType.JSON_VALUE;
            }
        }
    }

    private static void putList(JsonParser json, RecordBuffer.Column column) throws IOException {
        ByteArrayOutputStream list = new ByteArrayOutputStream();
        try (JsonGenerator copy = JSON.createGenerator(list)) {
            copy.writeStartArray();
            for (JsonToken element = json.nextToken(); element != JsonToken.END_ARRAY; element = json.nextToken()) {
                if (element.isNumeric() || element.isBoolean()) {
                    column.declared = DeclaredType.JSON_VALUE;
                }
                copyValue(json, copy, Integer.MAX_VALUE, list);
            }
        }
        column.putList(list.toString(UTF_8));
    }

    /**
     * Copies the current value without whitespace, keeping its numbers exactly as written. Once {@code copied} exceeds
     * {@code maxBytes}, the rest of the value is skipped.
     */
    static void copyValue(JsonParser json, JsonGenerator copy, int maxBytes, ByteArrayOutputStream copied)
            throws IOException {
        int depth = 0;
        do {
            JsonToken token = json.currentToken();
            depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
            if (copied.size() > maxBytes) {
                continue;
            }
            if (token.isNumeric()) {
                copy.writeNumber(json.getText());
            } else {
                copy.copyCurrentEvent(json);
            }
        } while (depth > 0 && json.nextToken() != null);
    }
}
