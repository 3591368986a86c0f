package io.hdmcp.sql.parse;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The syntax tree of one statement, in DuckDB 2.0's JSON format. No code outside {@code io.hdmcp.sql} and its
 * subpackages reads that format.
 */
public record SyntaxTree(ObjectNode document) {
    static final int NO_LOCATION = -1;

    /** Parses exactly one SELECT. {@code describeLocation} turns the byte offset of an error into a sentence. */
    public static SyntaxTree parse(String sql, SqlParser parser, IntFunction<String> describeLocation) {
        ObjectNode document = read(parser.parse(sql));
        if (document.path("error").asBoolean()) {
            boolean isOtherStatement = document.path("error_type").asText().equals("not implemented")
                    && document.path("error_message").asText().startsWith("Only SELECT");
            throw isOtherStatement ? new NotSelect() : SqlErrors.of(document, describeLocation, List.of());
        }
        int statements = document.path("statements").size();
        if (statements == 0) {
            throw new Failure(INVALID_SQL, "The SQL holds no statement. Send one SELECT.");
        }
        if (statements > 1) {
            throw new Failure(
                    REFUSED, "The SQL holds " + statements + " statements, and only one may run. Send one SELECT.");
        }
        return new SyntaxTree(document);
    }

    /**
     * The SQL is not a SELECT. The parser does not report which kind of statement it found. A PIVOT without a list of
     * values also fails this way, because DuckDB expands it into several statements.
     */
    public static final class NotSelect extends Failure {
        NotSelect() {
            super(
                    REFUSED,
                    "Only one read-only query may run, and no setting allows more. Send a single SELECT; for its plan, call explain_hd_query.");
        }
    }

    /** Parses a JSON document from DuckDB. Jackson's limit of 1,000 levels also bounds the recursion over the tree. */
    public static ObjectNode read(String json) {
        try {
            if (Json.parseLenient(json) instanceof ObjectNode document) {
                return document;
            }
        } catch (StreamConstraintsException tooDeep) {
            throw nestedTooDeeply();
        } catch (IOException notJson) {
            // Reported below, like any other output that is not a JSON object.
        }
        // DuckDB does not write valid JSON for a BIGNUM constant.
        throw new Failure(
                INVALID_SQL,
                "The SQL has a constant beyond 128 bits, or arithmetic on a BIGNUM constant. Compare with quoted digits, as in n > '12345', or cast to HUGEINT or DOUBLE.");
    }

    static Failure nestedTooDeeply() {
        return new Failure(TOO_LARGE, "The SQL is nested too deeply. Flatten it, or split it into several queries.");
    }

    /** The statement's outermost query node. */
    public ObjectNode root() {
        return (ObjectNode) document.path("statements").path(0).path("node");
    }

    public SyntaxTree copy() {
        return new SyntaxTree(document.deepCopy());
    }

    String print(SqlParser parser) {
        return parser.print(document.toString());
    }

    /** The objects that pass {@code test}, at any depth. */
    public List<JsonNode> matching(Predicate<JsonNode> test) {
        List<JsonNode> found = new ArrayList<>();
        forEachObject(root(), node -> {
            if (test.test(node)) {
                found.add(node);
            }
        });
        return found;
    }

    /** Calls {@code visitor} with each object below {@code node}, outermost first. */
    public static void forEachObject(JsonNode node, Consumer<JsonNode> visitor) {
        if (node.isObject()) {
            visitor.accept(node);
        }
        node.forEach(child -> forEachObject(child, visitor));
    }

    public static boolean isClass(JsonNode node, String expressionClass) {
        return node.path("class").asText().equals(expressionClass);
    }

    public static Optional<String> stringConstant(JsonNode node) {
        return isClass(node, "CONSTANT")
                        && node.path("literal").path("kind").asText().equals("STRING")
                ? Optional.of(node.path("literal").path("text").asText())
                : Optional.empty();
    }

    public static String functionName(JsonNode node) {
        return SqlNames.foldCase(node.path("function_name").asText());
    }

    public static List<JsonNode> arguments(JsonNode call) {
        return call.path("arguments")
                .valueStream()
                .map(argument -> argument.path("expression"))
                .toList();
    }

    /**
     * Returns the last part of a column reference, folded by {@link SqlNames#foldCase}, or an empty string for any
     * other node.
     */
    public static String columnName(JsonNode node) {
        JsonNode parts = node.path("column_names");
        return SqlNames.foldCase(parts.path(parts.size() - 1).asText());
    }

    public static Set<String> columnNamesIn(JsonNode node) {
        return node.findParents("column_names").stream()
                .map(SyntaxTree::columnName)
                .collect(Collectors.toSet());
    }

    public static String typeName(JsonNode type) {
        return SqlNames.foldCase(type.path("type_name").asText());
    }

    /**
     * Renames the types in {@code names}, including those inside a list or struct type. Returns whether any matched.
     */
    public static boolean renameTypes(JsonNode type, Set<String> names, String newName) {
        List<JsonNode> found = new ArrayList<>();
        forEachObject(type, part -> {
            if (names.contains(typeName(part))) {
                found.add(part);
            }
        });
        found.forEach(part -> ((ObjectNode) part)
                .put("type_name", newName)
                .withObjectProperty("qualified_name")
                .putArray("path")
                .add(newName));
        return !found.isEmpty();
    }

    /** Returns the node's byte offset in the SQL. A bound expression has the offset of the node that it came from. */
    public static int location(JsonNode node) {
        JsonNode location = node.path("query_location");
        return location.canConvertToInt() ? location.intValue() : NO_LOCATION;
    }
}
