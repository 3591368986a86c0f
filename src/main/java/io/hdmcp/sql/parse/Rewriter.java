package io.hdmcp.sql.parse;

import static io.hdmcp.sql.parse.SyntaxTree.isClass;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Applies one rule to every node of a statement, innermost first. Result columns keep their original names. */
public final class Rewriter {
    private static final String SELECT = "SELECT ";

    private final Rule rule;
    private final SqlParser parser;

    public interface Rule {
        /**
         * Returns the node's replacement, or empty to keep the node.
         *
         * @param enclosing the expression that contains the node, before any rewrite; a missing node if there is none
         */
        Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing);

        default Rule or(Rule other) {
            return (node, enclosing) -> replace(node, enclosing).or(() -> other.replace(node, enclosing));
        }
    }

    Rewriter(Rule rule, SqlParser parser) {
        this.rule = rule;
        this.parser = parser;
    }

    /** Returns a rewritten copy of the tree, or empty if no node changes. */
    Optional<SyntaxTree> rewrite(SyntaxTree original) {
        SyntaxTree copy = original.copy();
        return rewrite(copy.root(), original.root(), MissingNode.getInstance()) ? Optional.of(copy) : Optional.empty();
    }

    /** Rewrites {@code node}, a copy of {@code original}, in place. Returns whether anything in it changed. */
    private boolean rewrite(JsonNode node, JsonNode original, JsonNode enclosingExpression) {
        JsonNode enclosing = original.has("class") ? original : enclosingExpression;
        boolean changed = false;
        for (int i = 0; node.isArray() && i < node.size(); i++) {
            changed |= rewrite(node.get(i), original.get(i), enclosing);
        }
        for (Map.Entry<String, JsonNode> part : node.properties()) {
            // Rules see only a table function's arguments, so that they cannot mistake the call for a scalar function
            // of the same name.
            boolean isTableFunction = part.getKey().equals("function");
            JsonNode before = original.get(part.getKey());
            changed |= isTableFunction
                    ? rewrite(part.getValue().path("arguments"), before.path("arguments"), before)
                    : rewrite(part.getValue(), before, enclosing);
        }
        if (changed && node.has("select_list")) {
            keepColumnNames(node.get("select_list"), original.get("select_list"));
        }
        if (!(node instanceof ObjectNode object) || !node.path("type").isTextual()) {
            return changed;
        }
        Optional<ObjectNode> replacement =
                rule.replace(object, enclosingExpression).map(ObjectNode::deepCopy);
        replacement.ifPresent(with ->
                object.retain("alias", "query_location").setAll(with.remove(List.of("alias", "query_location"))));
        return changed || replacement.isPresent();
    }

    /**
     * DuckDB names an unaliased column after its SQL text, so a rewritten column gets its original text as an alias.
     */
    private void keepColumnNames(JsonNode columns, JsonNode originals) {
        for (int i = 0; i < columns.size(); i++) {
            JsonNode original = originals.get(i);
            if (original.path("alias").asText().isEmpty()
                    && !original.equals(columns.get(i))
                    && !expandsToColumns(original)) {
                SyntaxTree alone = SyntaxTemplate.statement(SELECT + "0", parser);
                alone.root().putArray("select_list").add(original);
                ((ObjectNode) columns.get(i)).put("alias", alone.print(parser).substring(SELECT.length()));
            }
        }
    }

    /** Whether the expression contains * or COLUMNS, and so expands to columns that are named after their sources. */
    public static boolean expandsToColumns(JsonNode node) {
        return isClass(node, "STAR")
                || (!isClass(node, "SUBQUERY") && node.valueStream().anyMatch(Rewriter::expandsToColumns));
    }
}
