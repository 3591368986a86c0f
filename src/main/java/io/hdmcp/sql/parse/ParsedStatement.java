package io.hdmcp.sql.parse;

import static io.hdmcp.sql.parse.SyntaxTree.location;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Dataset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.Predicate;

/**
 * A statement's SQL and syntax tree, before or after rewrites. Each node can be traced to its position in the caller's
 * original SQL, so that errors point at what the caller wrote.
 */
public final class ParsedStatement {
    public final String sql;
    public final SyntaxTree tree;
    private final IntFunction<String> describeLocation;

    public ParsedStatement(String sql, SyntaxTree tree, IntFunction<String> describeLocation) {
        this.sql = sql;
        this.tree = tree;
        this.describeLocation = describeLocation;
    }

    /** Applies the rule to every node. Returns this same instance if the rule changes nothing. */
    public ParsedStatement rewrite(Rewriter.Rule rule, SqlParser parser) {
        return new Rewriter(rule, parser)
                .rewrite(tree)
                .map(changed -> reparse(changed, parser))
                .orElse(this);
    }

    /** Returns the nodes that pass {@code test}, in the order in which a rule visits them: innermost first. */
    public List<JsonNode> nodesInRewriteOrder(Predicate<JsonNode> test, SqlParser parser) {
        List<JsonNode> found = new ArrayList<>();
        rewrite(
                (node, enclosing) -> {
                    if (test.test(node)) {
                        found.add(node);
                    }
                    return Optional.empty();
                },
                parser);
        return found;
    }

    /**
     * Prints and parses {@code changed}, a tree derived from this statement's tree, and keeps the mapping to positions
     * in the caller's SQL.
     */
    public ParsedStatement reparse(SyntaxTree changed, SqlParser parser) {
        String printed = changed.print(parser);
        SyntaxTree reparsed = SyntaxTree.parse(printed, parser, offset -> "");
        Map<Integer, Integer> origins = new HashMap<>();
        mapLocations(reparsed.root(), changed.root(), SyntaxTree.NO_LOCATION, origins);
        return new ParsedStatement(
                printed,
                reparsed,
                offset -> describeLocation.apply(origins.getOrDefault(offset, SyntaxTree.NO_LOCATION)));
    }

    /**
     * Maps each location in {@code reparsed} to the location of the same node in {@code changed}. A node that a rule
     * inserted has no location, so it inherits that of the enclosing node.
     */
    private static void mapLocations(
            JsonNode reparsed, JsonNode changed, int enclosing, Map<Integer, Integer> origins) {
        int origin = location(changed) == SyntaxTree.NO_LOCATION ? enclosing : location(changed);
        if (location(reparsed) != SyntaxTree.NO_LOCATION) {
            origins.put(location(reparsed), origin);
        }
        for (int i = 0; reparsed.isArray() && i < reparsed.size(); i++) {
            mapLocations(reparsed.get(i), changed.path(i), origin, origins);
        }
        reparsed.properties()
                .forEach(part -> mapLocations(part.getValue(), changed.path(part.getKey()), origin, origins));
    }

    public BoundPlan bind(SqlParser parser, List<Dataset> datasets) {
        JsonNode document = SyntaxTree.read(parser.bind(sql, datasets));
        if (document.path("error").asBoolean()) {
            throw SqlErrors.of(document, describeLocation, datasets);
        }
        return new BoundPlan(document.path("plans"));
    }
}
