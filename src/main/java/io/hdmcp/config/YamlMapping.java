package io.hdmcp.config;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.hdmcp.failure.Failure;
import io.hdmcp.failure.SetupException;
import io.hdmcp.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** A YAML mapping that keeps its line numbers for error messages, and refuses repeated keys. Values stay text. */
public final class YamlMapping {
    static final int MAX_FILE_BYTES = 1 << 20;

    private final Path file;
    private final int line;
    private final Map<String, NodeTuple> entries = new LinkedHashMap<>();

    private YamlMapping(Path file, Node node, String what) {
        this.file = file;
        this.line = node.getStartMark().getLine();
        if (!(node instanceof MappingNode mapping)) {
            throw problemAt(node, what + " must hold 'key: value' lines");
        }
        for (NodeTuple entry : mapping.getValue()) {
            if (!(entry.getKeyNode() instanceof ScalarNode key)) {
                throw problemAt(entry.getKeyNode(), "a key must be plain text");
            }
            if (entries.put(key.getValue(), entry) != null) {
                throw problemAt(key, Failure.quote(key.getValue()) + " appears twice");
            }
        }
    }

    /** Blocks. */
    public static YamlMapping read(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] content = in.readNBytes(MAX_FILE_BYTES + 1);
            if (content.length > MAX_FILE_BYTES) {
                throw new SetupException(file + " is larger than 1 MiB.");
            }
            return parse(file, content);
        } catch (IOException unreadable) {
            throw new SetupException(file + " cannot be read (" + unreadable + ").");
        }
    }

    static YamlMapping parse(Path file, byte[] content) {
        LoaderOptions options = new LoaderOptions();
        options.setMergeOnCompose(true);
        Node root;
        try {
            root = new Yaml(options).compose(new UnicodeReader(new ByteArrayInputStream(content)));
        } catch (MarkedYAMLException broken) {
            // Not its whole message, which shows the text around the fault: that may be a secret.
            throw problem(file, broken.getProblemMark().getLine(), "this is not valid YAML: " + broken.getProblem());
        } catch (YAMLException unreadable) {
            throw new SetupException(file + " is not YAML in UTF-8: " + unreadable.getMessage() + ".");
        }
        if (root == null) {
            throw problem(file, 0, "the file is empty");
        }
        return new YamlMapping(file, root, "the file");
    }

    public Set<String> keys() {
        return entries.keySet();
    }

    public void allowOnly(List<String> known) {
        for (String key : keys()) {
            if (!known.contains(key)) {
                throw problemAt(
                        key, "unknown key " + Failure.quote(key) + "; the keys here are " + String.join(", ", known));
            }
        }
    }

    public YamlMapping mapping(String key) {
        NodeTuple entry = entries.get(key);
        if (entry == null) {
            throw problem(file, 0, "the key '" + key + "' is missing");
        }
        return new YamlMapping(file, entry.getValueNode(), Failure.quote(key));
    }

    public Optional<String> text(String key) {
        return Optional.ofNullable(entries.get(key)).map(entry -> {
            if (entry.getValueNode() instanceof ScalarNode value
                    && !value.getTag().equals(Tag.NULL)
                    && !value.getValue().isBlank()) {
                return value.getValue().strip();
            }
            throw problemAt(key, key + " needs one value");
        });
    }

    /** With its blanks, and maybe empty. */
    Optional<String> verbatim(String key) {
        return Optional.ofNullable(entries.get(key)).map(entry -> {
            if (entry.getValueNode() instanceof ScalarNode value
                    && !value.getTag().equals(Tag.NULL)) {
                return value.getValue();
            }
            throw problemAt(key, key + " needs one value");
        });
    }

    public int integer(String key, int min, int max, int fallback) {
        return text(key)
                .map(digits -> {
                    if (!digits.matches("\\d{1,9}")
                            || Integer.parseInt(digits) < min
                            || Integer.parseInt(digits) > max) {
                        throw problemAt(key, key + " must be a whole number from " + min + " to " + max);
                    }
                    return Integer.valueOf(digits);
                })
                .orElse(fallback);
    }

    /** Empty if absent. Each item must match {@code pattern}, which {@code expected} puts in words. */
    List<String> list(String key, String pattern, String expected) {
        NodeTuple entry = entries.get(key);
        if (entry == null) {
            return List.of();
        }
        if (!(entry.getValueNode() instanceof SequenceNode items)) {
            throw problemAt(key, key + " must be a list of " + expected);
        }
        return items.getValue().stream()
                .map(item -> {
                    if (item instanceof ScalarNode value
                            && value.getValue().strip().matches(pattern)) {
                        return value.getValue().strip();
                    }
                    throw problemAt(item, key + " must be a list of " + expected);
                })
                .toList();
    }

    /** Empty if absent. */
    public List<YamlMapping> mappings(String key) {
        NodeTuple entry = entries.get(key);
        if (entry == null) {
            return List.of();
        }
        if (!(entry.getValueNode() instanceof SequenceNode items)) {
            throw problemAt(key, key + " must be a list, with a '-' before each item");
        }
        return items.getValue().stream()
                .map(item -> new YamlMapping(file, item, "each item of " + key))
                .toList();
    }

    /** A mapping of anything, with its numbers, booleans and nulls as such. Empty if absent. */
    public ObjectNode json(String key) {
        ObjectNode json = Json.object();
        if (entries.containsKey(key)) {
            mapping(key).entries.forEach((name, entry) -> json.set(name, json(entry.getValueNode())));
        }
        return json;
    }

    private JsonNode json(Node node) {
        if (node.getAnchor() != null && !(node instanceof ScalarNode)) {
            throw problemAt(node, "an anchor can name only plain text here");
        }
        if (node instanceof SequenceNode items) {
            return Json.array().addAll(items.getValue().stream().map(this::json).toList());
        }
        if (!(node instanceof ScalarNode scalar)) {
            ObjectNode object = Json.object();
            new YamlMapping(file, node, "this")
                    .entries.forEach((name, entry) -> object.set(name, json(entry.getValueNode())));
            return object;
        }
        try {
            return scalar.isPlain()
                    ? Json.parse(scalar.getValue().isEmpty() ? "null" : scalar.getValue())
                    : TextNode.valueOf(scalar.getValue());
        } catch (IOException text) {
            return TextNode.valueOf(scalar.getValue());
        }
    }

    public Optional<Duration> duration(String key) {
        return text(key)
                .map(text -> Durations.parse(text)
                        .orElseThrow(() -> problemAt(key, key + " must be a duration such as 500ms, 30s or 5m")));
    }

    /** A problem with the mapping as a whole. */
    public SetupException problem(String what) {
        return problem(file, line, what);
    }

    /** One of {@code choices}; the first is the default. */
    public String choice(String key, String... choices) {
        String value = text(key).orElse(choices[0]);
        if (!List.of(choices).contains(value)) {
            throw problemAt(key, key + " is " + Failure.quote(value) + ", but must be " + String.join(" or ", choices));
        }
        return value;
    }

    /** A relative path starts at this file's folder. */
    @Nullable
    Path path(String key) {
        try {
            return text(key).map(file.toAbsolutePath()::resolveSibling).orElse(null);
        } catch (InvalidPathException invalid) {
            throw problemAt(key, key + " is not a path");
        }
    }

    public SetupException problemAt(String key, String what) {
        return problemAt(requireNonNull(entries.get(key)).getKeyNode(), what);
    }

    private SetupException problemAt(Node node, String what) {
        return problem(file, node.getStartMark().getLine(), what);
    }

    private static SetupException problem(Path file, int lineFromZero, String what) {
        return new SetupException(file + " line " + (lineFromZero + 1) + ": " + what + ".");
    }
}
