package io.hdmcp.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Typed reads of one YAML mapping. Every scalar is text, and every error names its line. */
public final class YamlMapping {
    private final Path file;
    private final JsonObject values;
    private final JsonObject position;

    /** A string, list or mapping, with its position as {@link ValidatedYaml} describes it. */
    private record Node(Object value, JsonObject position) {
        Optional<String> text() {
            return value instanceof String text && !position.getBoolean(ValidatedYaml.IS_NULL)
                    ? Optional.of(text)
                    : Optional.empty();
        }

        List<Node> items(JsonArray list) {
            JsonObject children = position.getJsonObject(ValidatedYaml.CHILDREN);
            return IntStream.range(0, list.size())
                    .mapToObj(i -> new Node(list.getValue(i), children.getJsonObject(String.valueOf(i))))
                    .toList();
        }
    }

    YamlMapping(Path file, JsonObject values, JsonObject position) {
        this.file = file;
        this.values = values;
        this.position = position;
    }

    public Set<String> keys() {
        return values.fieldNames();
    }

    private Optional<Node> node(String key) {
        return Optional.ofNullable(values.getValue(key)).map(value -> new Node(value, positionOf(key)));
    }

    private JsonObject positionOf(String key) {
        return position.getJsonObject(ValidatedYaml.CHILDREN).getJsonObject(key);
    }

    public void allowOnly(List<String> known) {
        for (String key : keys()) {
            if (!known.contains(key)) {
                throw errorAt(
                        key, "unknown key " + Failure.quote(key) + "; the keys here are " + String.join(", ", known));
            }
        }
    }

    public YamlMapping mapping(String key) {
        Node node = node(key).orElseThrow(() -> ValidatedYaml.error(file, 1, "the key '" + key + "' is missing"));
        return asMapping(node, Failure.quote(key));
    }

    private YamlMapping asMapping(Node node, String subject) {
        if (!(node.value() instanceof JsonObject mapping)) {
            throw errorAt(node, subject + " must hold 'key: value' lines");
        }
        return new YamlMapping(file, mapping, node.position());
    }

    public Optional<String> text(String key) {
        if (verbatim(key).filter(String::isBlank).isPresent()) {
            throw errorAt(key, key + " needs one value");
        }
        return verbatim(key).map(String::strip);
    }

    /** Like {@link #text}, but keeps surrounding whitespace and allows an empty value. */
    Optional<String> verbatim(String key) {
        return node(key).map(node -> node.text().orElseThrow(() -> errorAt(key, key + " needs one value")));
    }

    public int integer(String key, int min, int max, int defaultValue) {
        return text(key)
                .map(digits -> {
                    if (!digits.matches("\\d{1,9}")
                            || Integer.parseInt(digits) < min
                            || Integer.parseInt(digits) > max) {
                        throw errorAt(key, key + " must be a whole number from " + min + " to " + max);
                    }
                    return Integer.valueOf(digits);
                })
                .orElse(defaultValue);
    }

    /**
     * Returns a list of strings, which is empty if the key is absent. Each item must match {@code pattern}, which
     * {@code expected} describes for the error message.
     */
    List<String> list(String key, String pattern, String expected) {
        String rule = key + " must be a list of " + expected;
        return items(key, rule).stream()
                .map(item -> {
                    if (item.value() instanceof String text && text.strip().matches(pattern)) {
                        return text.strip();
                    }
                    throw errorAt(item, rule);
                })
                .toList();
    }

    /** Reads either a single value or a list of values. Returns an empty list if the key is absent. */
    List<String> texts(String key) {
        return values.getValue(key) instanceof JsonArray
                ? list(key, ".+", "names")
                : text(key).stream().toList();
    }

    /** Returns a list of mappings, which is empty if the key is absent. */
    public List<YamlMapping> mappings(String key) {
        return items(key, key + " must be a list, with a '-' before each item").stream()
                .map(item -> asMapping(item, "each item of " + key))
                .toList();
    }

    private List<Node> items(String key, String rule) {
        return node(key)
                .map(node -> {
                    if (node.value() instanceof JsonArray list) {
                        return node.items(list);
                    }
                    throw errorAt(key, rule);
                })
                .orElse(List.of());
    }

    /**
     * Returns a free-form mapping as JSON, in which unquoted numbers, booleans and nulls keep their types. Returns an
     * empty object if the key is absent.
     */
    public ObjectNode json(String key) {
        return keys().contains(key) ? mapping(key).json() : Json.object();
    }

    private ObjectNode json() {
        ObjectNode json = Json.object();
        keys().forEach(key -> json.set(key, json(node(key).orElseThrow())));
        return json;
    }

    private JsonNode json(Node node) {
        if (node.value() instanceof JsonArray list) {
            return Json.array().addAll(node.items(list).stream().map(this::json).toList());
        }
        if (node.value() instanceof JsonObject mapping) {
            return new YamlMapping(file, mapping, node.position()).json();
        }
        String text = (String) node.value();
        try {
            return node.position().getBoolean(ValidatedYaml.IS_PLAIN)
                    ? Json.parse(text.isEmpty() ? "null" : text)
                    : TextNode.valueOf(text);
        } catch (IOException notJson) {
            return TextNode.valueOf(text);
        }
    }

    public Optional<Duration> duration(String key) {
        return text(key)
                .map(text -> Durations.parse(text)
                        .orElseThrow(() -> errorAt(key, key + " must be a duration such as 500ms, 30s or 5m")));
    }

    /** Returns the key's value, which must be one of {@code choices}. The first choice is the default. */
    public String choice(String key, String... choices) {
        String value = text(key).orElse(choices[0]);
        if (!List.of(choices).contains(value)) {
            throw errorAt(key, key + " is " + Failure.quote(value) + ", but must be " + String.join(" or ", choices));
        }
        return value;
    }

    /** Returns a path, or null if the key is absent. A relative path is resolved against the YAML file's folder. */
    @Nullable
    Path path(String key) {
        try {
            return text(key).map(file.toAbsolutePath()::resolveSibling).orElse(null);
        } catch (InvalidPathException invalid) {
            throw errorAt(key, key + " is not a path");
        }
    }

    /** Returns an error about the mapping as a whole, located at its first line. */
    public SetupException error(String message) {
        return ValidatedYaml.error(file, position.getInteger(ValidatedYaml.LINE), message);
    }

    public SetupException errorAt(String key, String message) {
        return ValidatedYaml.error(file, positionOf(key).getInteger(ValidatedYaml.KEY_LINE), message);
    }

    private SetupException errorAt(Node node, String message) {
        return ValidatedYaml.error(file, node.position().getInteger(ValidatedYaml.LINE), message);
    }
}
