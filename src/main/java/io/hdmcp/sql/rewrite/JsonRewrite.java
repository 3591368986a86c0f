package io.hdmcp.sql.rewrite;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Converts addresses to text before they are written as JSON, and reads times from JSON as TIMESTAMPTZ. DuckDB's JSON
 * functions bypass hd-mcp's casts, so they would show an address as a UUID and drop a time's zone.
 */
public final class JsonRewrite implements Rewriter.Rule {
    public static final Set<String> WRITERS = Set.of(
            "to_json",
            "array_to_json",
            "row_to_json",
            "json_quote",
            "json_array",
            "json_object",
            "json_group_array",
            "json_group_object",
            "json_group_structure");
    public static final Set<String> READERS =
            Set.of("from_json", "from_json_strict", "json_transform", "json_transform_strict");

    /** Converts the addresses in a value to text, at any depth of a list, struct or map. */
    static final String ADDRESSES_AS_TEXT = "replace_type(_0, NULL::UUID, NULL::VARCHAR)";
    /** Matches a timestamp type in the structure argument of from_json and the like, but not a key of the same name. */
    private static final Pattern ZONELESS_TYPE = Pattern.compile("(?i)\"(timestamp|datetime)\"(?!\\s*:)");

    private final SqlParser parser;

    public JsonRewrite(SqlParser parser) {
        this.parser = parser;
    }

    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        if (Set.of("json", "variant").contains(SyntaxTree.typeName(node.path("type_expr")))) {
            return withAddressesAsText(node, "child") ? Optional.of(node) : Optional.empty();
        }
        boolean isChanged = false;
        if (WRITERS.contains(SyntaxTree.functionName(node))) {
            for (JsonNode argument : node.path("arguments")) {
                isChanged |= withAddressesAsText((ObjectNode) argument, "expression");
            }
        } else if (READERS.contains(SyntaxTree.functionName(node))) {
            JsonNode structure = node.at("/arguments/1/expression");
            Matcher types =
                    ZONELESS_TYPE.matcher(SyntaxTree.stringConstant(structure).orElse(""));
            isChanged = types.find();
            if (isChanged) {
                ((ObjectNode) structure.get("literal")).put("text", types.replaceAll("\"TIMESTAMPTZ\""));
            }
        }
        return isChanged ? Optional.of(node) : Optional.empty();
    }

    private boolean withAddressesAsText(ObjectNode parent, String key) {
        JsonNode value = parent.get(key);
        if (SyntaxTree.isClass(value, "CONSTANT") || Rewriter.expandsToColumns(value)) {
            return false;
        }
        parent.set(key, SyntaxTemplate.expression(ADDRESSES_AS_TEXT, parser, value));
        return true;
    }
}
