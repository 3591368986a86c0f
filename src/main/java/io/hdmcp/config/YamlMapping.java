package io.hdmcp.config;

import static java.util.Objects.requireNonNull;

import io.hdmcp.failure.Failure;
import io.hdmcp.failure.SetupException;
import java.io.ByteArrayInputStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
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
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** A YAML mapping that keeps its line numbers for error messages, and refuses repeated keys. Values stay text. */
final class YamlMapping {
    private final Path file;
    private final Map<String, NodeTuple> entries = new LinkedHashMap<>();

    private YamlMapping(Path file, Node node, String what) {
        this.file = file;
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

    Set<String> keys() {
        return entries.keySet();
    }

    void allowOnly(List<String> known) {
        for (String key : keys()) {
            if (!known.contains(key)) {
                throw problemAt(
                        key, "unknown key " + Failure.quote(key) + "; the keys here are " + String.join(", ", known));
            }
        }
    }

    YamlMapping mapping(String key) {
        NodeTuple entry = entries.get(key);
        if (entry == null) {
            throw problem(file, 0, "the key '" + key + "' is missing");
        }
        return new YamlMapping(file, entry.getValueNode(), Failure.quote(key));
    }

    Optional<String> text(String key) {
        return Optional.ofNullable(entries.get(key)).map(entry -> {
            if (entry.getValueNode() instanceof ScalarNode value
                    && !value.getTag().equals(Tag.NULL)
                    && !value.getValue().isBlank()) {
                return value.getValue().strip();
            }
            throw problemAt(key, key + " needs one value");
        });
    }

    /** One of {@code choices}; the first is the default. */
    String choice(String key, String... choices) {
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

    SetupException problemAt(String key, String what) {
        return problemAt(requireNonNull(entries.get(key)).getKeyNode(), what);
    }

    private SetupException problemAt(Node node, String what) {
        return problem(file, node.getStartMark().getLine(), what);
    }

    private static SetupException problem(Path file, int lineFromZero, String what) {
        return new SetupException(file + " line " + (lineFromZero + 1) + ": " + what + ".");
    }
}
