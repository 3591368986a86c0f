package io.hdmcp.sql;

import static io.hdmcp.sql.SyntaxTree.location;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.schema.Dataset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** A statement on its way from the caller's SQL to what the engine runs. It knows where each of its parts was written. */
final class Draft {
    final String sql;
    final SyntaxTree tree;
    private final IntFunction<String> where;

    Draft(String sql, SyntaxTree tree, IntFunction<String> where) {
        this.sql = sql;
        this.tree = tree;
        this.where = where;
    }

    /** This very draft if the rule changes nothing. */
    Draft rewrite(Rewriter.Rule rule, SqlParser parser) {
        return new Rewriter(rule, parser)
                .rewrite(tree)
                .map(changed -> reread(changed, parser))
                .orElse(this);
    }

    private Draft reread(SyntaxTree changed, SqlParser parser) {
        String printed = changed.print(parser);
        SyntaxTree reread = SyntaxTree.parse(printed, parser, offset -> "");
        Map<Integer, Integer> origins = new HashMap<>();
        pair(reread.root(), changed.root(), SyntaxTree.NO_LOCATION, origins);
        return new Draft(printed, reread, offset -> where.apply(origins.getOrDefault(offset, SyntaxTree.NO_LOCATION)));
    }

    /** A node that a rule put in has no location, and takes that of the one around it. */
    private static void pair(JsonNode reread, JsonNode changed, int enclosing, Map<Integer, Integer> origins) {
        int origin = location(changed) == SyntaxTree.NO_LOCATION ? enclosing : location(changed);
        if (location(reread) != SyntaxTree.NO_LOCATION) {
            origins.put(location(reread), origin);
        }
        for (int i = 0; reread.isArray() && i < reread.size(); i++) {
            pair(reread.get(i), changed.path(i), origin, origins);
        }
        reread.properties().forEach(part -> pair(part.getValue(), changed.path(part.getKey()), origin, origins));
    }

    BoundPlan bind(SqlParser parser, List<Dataset> datasets) {
        JsonNode document = SyntaxTree.read(parser.bind(sql));
        if (document.path("error").asBoolean()) {
            throw SqlErrors.of(document, where, datasets);
        }
        return new BoundPlan(document.path("plans"));
    }
}
