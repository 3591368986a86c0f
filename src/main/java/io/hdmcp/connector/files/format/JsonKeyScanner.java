package io.hdmcp.connector.files.format;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Finds every key in some JSON lines. DuckDB's search for them takes three times as long as its reading. */
final class JsonKeyScanner {
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();

    private final LongFunction<String> locationOfRow;
    private final Map<String, Column> columns = new LinkedHashMap<>();
    private int keyCount;
    private long row;

    /** A key, at its place in the nest. */
    static final class Key {
        final SerializedString written;
        final String pointer;
        final String name;
        final Map<String, Key> children = new HashMap<>();
        boolean hadObject;
        boolean hadValue;
        long lastRow = -1;

        @Nullable
        Column column;

        /** What came first in its object, and what followed it, last time. Lines mostly repeat their keys' order. */
        @Nullable
        Key firstChild;

        @Nullable
        Key next;

        Key(String written, String pointer, String name) {
            this.written = new SerializedString(written);
            this.pointer = pointer;
            this.name = name;
        }
    }

    /** The keys that get one name, such as a.b and A_b. No line may have two of them. */
    static final class Column {
        final String name;
        final List<Key> keys = new ArrayList<>();
        /** Whether a value was a number or a boolean.  */
        boolean hadNumberOrBoolean;

        long lastRow = -1;

        Column(String name) {
            this.name = name;
        }
    }

    private JsonKeyScanner(LongFunction<String> locationOfRow) {
        this.locationOfRow = locationOfRow;
    }

    static boolean isCompleteObject(String line) {
        try (JsonParser parser = JSON.createParser(line)) {
            return parser.nextToken() == JsonToken.START_OBJECT && parser.skipChildren() != null;
        } catch (IOException unfinished) {
            return false;
        }
    }

    static List<Column> scan(Path lines, LongFunction<String> locationOfRow) throws IOException {
        JsonKeyScanner keys = new JsonKeyScanner(locationOfRow);
        try (JsonParser parser = JSON.createParser(lines.toFile())) {
            for (Key root = new Key("", "", ""); parser.nextToken() != null; keys.row++) {
                keys.requireOwnLine(parser, JsonToken.START_OBJECT);
                keys.walk(parser, root);
                keys.requireOwnLine(parser, JsonToken.END_OBJECT);
            }
        } catch (JsonProcessingException malformed) {
            keys.row = Math.min(
                    keys.row,
                    malformed.getLocation() == null
                            ? keys.row
                            : malformed.getLocation().getLineNr() - 1);
            throw keys.error("it is not a whole JSON object: "
                    + Failure.quote(malformed.getOriginalMessage().replaceFirst("(?s) \\(start marker.*", ""))
                    + ". Mend or remove it.");
        }
        // A key that is null here and an object there is no column of its own.
        return keys.columns.values().stream()
                .filter(column -> column.keys.stream().anyMatch(key -> key.hadValue || !key.hadObject))
                .toList();
    }

    private void requireOwnLine(JsonParser parser, JsonToken brace) {
        int line = parser.currentTokenLocation().getLineNr() - 1;
        if (parser.currentToken() != brace || line != row) {
            row = Math.min(row, line);
            throw error(
                    "it is not one whole JSON object. Save one object a line, as jq -c does, or jq -c '.[]' for an array.");
        }
    }

    private void walk(JsonParser parser, Key object) throws IOException {
        Key previous = null;
        while (true) {
            Key key = nextKey(parser, object, previous == null ? object.firstChild : previous.next);
            if (key == null) {
                return;
            }
            if (previous == null) {
                object.firstChild = key;
            } else {
                previous.next = key;
            }
            previous = key;
            if (key.lastRow == row) {
                throw error("the key " + Failure.quote(key.name) + " is in it twice. Rename one.");
            }
            key.lastRow = row;
            JsonToken value = parser.nextToken();
            if (value == JsonToken.START_OBJECT) {
                key.hadObject = true;
                walk(parser, key);
            } else {
                recordValue(key, value);
                parser.skipChildren();
            }
        }
    }

    /** Returns null at the end of the object. Comparing with the {@code expected} key is quicker than looking a name up. */
    private @Nullable Key nextKey(JsonParser parser, Key object, @Nullable Key expected) throws IOException {
        if (expected == null) {
            parser.nextToken();
        } else if (parser.nextFieldName(expected.written)) {
            return expected;
        }
        if (parser.currentToken() != JsonToken.FIELD_NAME) {
            return null;
        }
        Key key = object.children.get(parser.currentName());
        return key != null ? key : add(object, parser.currentName());
    }

    private Key add(Key object, String name) {
        if (++keyCount > 2 * Dataset.MAX_FIELDS) {
            throw error(
                    "its keys make more than " + Dataset.MAX_FIELDS + " columns. Remove those whose names are data.");
        }
        String own = name.isBlank() ? "_" : SqlNames.identifier(name);
        Key key = new Key(
                name,
                object.pointer + "/" + name.replace("~", "~0").replace("/", "~1"),
                object.name.isEmpty() ? own : object.name + "_" + own);
        object.children.put(name, key);
        return key;
    }

    private void recordValue(Key key, JsonToken value) {
        Column column = key.column;
        if (column == null) {
            column = columns.computeIfAbsent(SqlNames.foldCase(key.name), absent -> new Column(key.name));
            column.keys.add(key);
            key.column = column;
        }
        if (value == JsonToken.VALUE_NULL) {
            return;
        }
        if (column.lastRow == row) {
            throw error("two of its keys would both be named " + Failure.quote(key.name) + ". Rename one.");
        }
        column.lastRow = row;

        column.hadNumberOrBoolean |= value.isNumeric() || value.isBoolean();
        key.hadValue = true;
    }

    private SetupException error(String what) {
        return new SetupException(locationOfRow.apply(row) + ": " + what);
    }
}
