package io.hdmcp.sql;

import static io.hdmcp.failure.Code.INVALID_SQL;
import static io.hdmcp.failure.Code.REFUSED;
import static io.hdmcp.failure.Code.TOO_LARGE;

import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.failure.Failure;
import io.hdmcp.json.Json;
import io.hdmcp.schema.Names;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** One statement as DuckDB's parser sees it. The JSON is DuckDB 2.0's, and no other package reads it. */
record SyntaxTree(ObjectNode document) {
    static final int NO_LOCATION = -1;

    static SyntaxTree parse(String sql, SqlParser parser) {
        ObjectNode document = read(parser.parse(sql));
        if (document.path("error").asBoolean()) {
            if (document.path("error_type").asText().equals("not implemented")
                    && document.path("error_message").asText().startsWith("Only SELECT")) {
                throw new Failure(
                        REFUSED,
                        "Only one read-only query may run, and no setting allows more. Send a single SELECT (a PIVOT"
                                + " needs its IN list).");
            }
            throw SqlErrors.of(document, sql);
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

    /** Jackson stops at 1,000 levels, which also bounds our own recursion. */
    static ObjectNode read(String json) {
        try {
            if (Json.parse(json) instanceof ObjectNode document) {
                return document;
            }
        } catch (StreamConstraintsException tooDeep) {
            throw nestedTooDeeply();
        } catch (IOException notJson) {
            // As below.
        }
        // DuckDB writes no JSON for a BIGNUM constant, and bad JSON for an infinite one.
        throw new Failure(
                INVALID_SQL,
                "The SQL has a constant beyond 128 bits or a double's range, or arithmetic on a BIGNUM constant. Compare with quoted digits, as in n > '12345', or cast to HUGEINT or DOUBLE.");
    }

    static Failure nestedTooDeeply() {
        return new Failure(TOO_LARGE, "The SQL is nested too deeply. Flatten it, or split it into several queries.");
    }

    /** The statement's outermost query node. */
    ObjectNode root() {
        return (ObjectNode) document.path("statements").path(0).path("node");
    }

    SyntaxTree copy() {
        return new SyntaxTree(document.deepCopy());
    }

    String print(SqlParser parser) {
        return parser.print(document.toString());
    }

    /** Calls {@code visitor} with each object below {@code node}, outermost first. */
    static void forEachObject(JsonNode node, Consumer<JsonNode> visitor) {
        if (node.isObject()) {
            visitor.accept(node);
        }
        node.forEach(child -> forEachObject(child, visitor));
    }

    /** Equal for two expressions that are written alike, wherever they stand. */
    static JsonNode shape(JsonNode expression) {
        JsonNode shape = expression.deepCopy();
        forEachObject(
                shape, node -> ((ObjectNode) node).remove(List.of("alias", "query_location", "query_location_length")));
        return shape;
    }

    static boolean isClass(JsonNode node, String expressionClass) {
        return node.path("class").asText().equals(expressionClass);
    }

    static Optional<String> stringConstant(JsonNode node) {
        return isClass(node, "CONSTANT")
                        && node.path("literal").path("kind").asText().equals("STRING")
                ? Optional.of(node.path("literal").path("text").asText())
                : Optional.empty();
    }

    static String functionName(JsonNode node) {
        return Names.key(node.path("function_name").asText());
    }

    /** The byte offset in the SQL. A bound expression keeps that of the node that it came from. */
    static int location(JsonNode node) {
        JsonNode location = node.path("query_location");
        return location.canConvertToInt() ? location.intValue() : NO_LOCATION;
    }
}
