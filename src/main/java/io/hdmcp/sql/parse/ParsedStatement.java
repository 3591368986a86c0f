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

/** A statement on its way from the caller's SQL to what the engine runs. It knows where each of its parts was written. */
public final class ParsedStatement {
    public final String sql;
    public final SyntaxTree tree;
    private final IntFunction<String> describeLocation;

    public ParsedStatement(String sql, SyntaxTree tree, IntFunction<String> describeLocation) {
        this.sql = sql;
        this.tree = tree;
        this.describeLocation = describeLocation;
    }

    /** Returns this very statement if the rule changes nothing. */
    public ParsedStatement rewrite(Rewriter.Rule rule, SqlParser parser) {
        return new Rewriter(rule, parser)
                .rewrite(tree)
                .map(changed -> reparse(changed, parser))
                .orElse(this);
    }

    /** The nodes that pass {@code test}, innermost first, as a rule meets them. */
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

    /** The statement that {@code changed}, which was derived from this one's tree, stands for. */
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

    /** A node that a rule put in has no location, and takes that of the one around it. */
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
