package io.hdmcp.config;

import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayInputStream;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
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

/** The text of a YAML file that has passed the checks for syntax, emptiness and repeated keys. */
final class ValidatedYaml {
    // The keys of a position. CHILDREN has the positions of a mapping's values by key, or of a list's items by index.
    static final String LINE = "line";
    static final String KEY_LINE = "keyLine";
    static final String IS_PLAIN = "isPlain";
    static final String IS_NULL = "isNull";
    static final String CHILDREN = "children";

    /** The same document, written so that every key and value is read as text. */
    final Buffer withQuotedScalars;

    /** Where each node is in the file, and how it was written. */
    final JsonObject positions = new JsonObject();

    private final Path file;
    private long expandedCharacters;

    ValidatedYaml(Path file, byte[] content) {
        this.file = file;
        Node root = compose(content);
        if (!(root instanceof MappingNode)) {
            throw errorAt(root, "the file must hold 'key: value' lines");
        }
        StringWriter text = new StringWriter();
        new Yaml().serialize(quote(root, positions, List.of()), text);
        this.withQuotedScalars = Buffer.buffer(text.toString());
    }

    private Node compose(byte[] content) {
        LoaderOptions options = new LoaderOptions();
        options.setMergeOnCompose(true);
        try {
            Node root = new Yaml(options).compose(new UnicodeReader(new ByteArrayInputStream(content)));
            if (root == null) {
                throw error(file, 1, "the file is empty");
            }
            return root;
        } catch (MarkedYAMLException broken) {
            // The whole message would show the text around the error, which may be a secret.
            throw error(file, broken.getProblemMark().getLine() + 1, "this is not valid YAML: " + broken.getProblem());
        } catch (YAMLException unreadable) {
            throw new SetupException(file + " is not YAML in UTF-8: " + unreadable.getMessage() + ".");
        }
    }

    /** Returns a copy of the node with quoted scalars and expanded aliases, and fills in its position. */
    private Node quote(Node node, JsonObject position, List<Node> ancestors) {
        expandedCharacters +=
                1 + (node instanceof ScalarNode scalar ? scalar.getValue().length() : 0);
        if (expandedCharacters > 2 * BoundedFileStore.MAX_BYTES || ancestors.contains(node)) {
            throw errorAt(node, "its aliases make the file too large");
        }
        position.put(LINE, lineOf(node));
        if (node instanceof ScalarNode scalar) {
            position.put(IS_PLAIN, scalar.isPlain())
                    .put(IS_NULL, scalar.getTag().equals(Tag.NULL));
            return new ScalarNode(Tag.STR, scalar.getValue(), null, null, ScalarStyle.DOUBLE_QUOTED);
        }
        List<Node> path = new ArrayList<>(ancestors);
        path.add(node);
        JsonObject children = new JsonObject();
        position.put(CHILDREN, children);
        if (node instanceof SequenceNode list) {
            List<Node> items = new ArrayList<>();
            for (Node item : list.getValue()) {
                JsonObject child = new JsonObject();
                children.put(String.valueOf(items.size()), child);
                items.add(quote(item, child, path));
            }
            return new SequenceNode(Tag.SEQ, items, FlowStyle.FLOW);
        }
        List<NodeTuple> entries = new ArrayList<>();
        for (NodeTuple entry : ((MappingNode) node).getValue()) {
            if (!(entry.getKeyNode() instanceof ScalarNode key)) {
                throw errorAt(entry.getKeyNode(), "a key must be plain text");
            }
            if (children.containsKey(key.getValue())) {
                throw errorAt(key, Failure.quote(key.getValue()) + " appears twice");
            }
            JsonObject child = JsonObject.of(KEY_LINE, lineOf(key));
            children.put(key.getValue(), child);
            entries.add(new NodeTuple(quote(key, new JsonObject(), path), quote(entry.getValueNode(), child, path)));
        }
        return new MappingNode(Tag.MAP, entries, FlowStyle.FLOW);
    }

    private static int lineOf(Node node) {
        return node.getStartMark().getLine() + 1;
    }

    private SetupException errorAt(Node node, String message) {
        return error(file, lineOf(node), message);
    }

    static SetupException error(Path file, int line, String message) {
        return new SetupException(file + " line " + line + ": " + message + ".");
    }
}
