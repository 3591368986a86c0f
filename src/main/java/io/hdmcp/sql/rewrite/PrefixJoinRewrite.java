package io.hdmcp.sql.rewrite;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Turns a join on {@code addr <<= list.net} into a hash join. DuckDB would otherwise sort all the records or try every
 * pair. A {@code PrefixIndex} divides the address space into numbered ranges, called pieces. Each row of the list is
 * repeated for each piece that its prefix covers, and the join compares that piece with the address's piece. Each
 * address within a prefix then matches exactly one copy of the prefix's row.
 */
public final class PrefixJoinRewrite {
    private static final String KEY = "hd_prefix_piece";

    /** Limits the rewrites that are tried, because each makes DuckDB bind the whole statement again. */
    private static final int MAX_TRIALS = 16;

    private static final String EXPANDED_LIST =
            "SELECT *, unnest(range(hd_first_piece(_0, _1), hd_last_piece(_0, _1) + 1)) AS key FROM t";

    private final SqlParser parser;
    private final List<Dataset> datasets;

    /**
     * A condition {@code address <<= prefix}, and a table of {@code select} that may supply the prefix column. The
     * condition applies to every row of that table.
     */
    private record Candidate(
            ObjectNode select, ObjectNode condition, JsonNode address, JsonNode prefix, ObjectNode table) {}

    public PrefixJoinRewrite(SqlParser parser, List<Dataset> datasets) {
        this.parser = parser;
        this.datasets = datasets;
    }

    public static boolean mayApplyTo(SyntaxTree tree) {
        return !tree.matching(node -> prefixSideOf(node) >= 0
                        && !SyntaxTree.isClass(SyntaxTree.arguments(node).get(prefixSideOf(node)), "CONSTANT"))
                .isEmpty();
    }

    /** Returns the index of the prefix argument of {@code <<=} or {@code >>=}, or -1 for any other node. */
    private static int prefixSideOf(JsonNode node) {
        return node.path("arguments").size() == 2 ? List.of(">>=", "<<=").indexOf(SyntaxTree.functionName(node)) : -1;
    }

    /**
     * Rewrites the joins that qualify. {@code indexOf} runs a query that returns one column of prefixes, and returns
     * the id of a {@code PrefixIndex} built from them, or empty to leave the join unchanged.
     */
    public ParsedStatement apply(ParsedStatement original, Function<ParsedStatement, OptionalLong> indexOf) {
        ParsedStatement best = original;
        // A rewritten condition drops out of the candidates, so only the failed candidates have to be skipped.
        for (int trial = 0, skipped = 0; trial < MAX_TRIALS; trial++) {
            SyntaxTree tree = best.tree.copy();
            List<Candidate> candidates = candidatesIn(tree);
            if (skipped >= candidates.size()) {
                break;
            }
            Candidate join = candidates.get(skipped);
            OptionalLong index = prefixQuery(best, join).map(indexOf).orElse(OptionalLong.empty());
            Optional<ParsedStatement> changed = Optional.empty();
            if (index.isPresent()) {
                addKey(join, KEY + trial, index.getAsLong());
                changed = ifValid(best.reparse(tree, parser));
            }
            skipped += changed.isPresent() ? 0 : 1;
            best = changed.orElse(best);
        }
        return best;
    }

    /**
     * Returns the query that lists the table's prefixes. Returns empty if the table lacks the column or cannot be read
     * by itself, as when it refers to another table.
     */
    private Optional<ParsedStatement> prefixQuery(ParsedStatement statement, Candidate join) {
        SyntaxTree query = SyntaxTemplate.statement("SELECT x FROM t", parser);
        query.root().set("from_table", join.table.deepCopy().put("alias", KEY));
        query.root().putArray("select_list").add(column(KEY, SyntaxTree.columnName(join.prefix)));
        Stream.of(statement.tree.root(), join.select)
                .map(node -> node.at("/cte_map/map"))
                .distinct()
                .flatMap(JsonNode::valueStream)
                .forEach(query.root().withArray("/cte_map/map")::add);
        try {
            ParsedStatement prefixes = statement.reparse(query, parser);
            var unused = prefixes.bind(parser, datasets);
            return Optional.of(prefixes);
        } catch (Failure otherTable) {
            return Optional.empty();
        }
    }

    /**
     * Returns empty if the statement does not bind, or if the address operand is an integer, which {@code <<=} compares
     * differently.
     */
    private Optional<ParsedStatement> ifValid(ParsedStatement changed) {
        try {
            boolean takesAddresses = changed.bind(parser, datasets).expressions().stream()
                    .filter(call -> call.function().equals("hd_piece"))
                    .map(BoundPlan.Expression::operand)
                    .noneMatch(address -> address.isCast() && address.operand().integerTypeCount() > 0);
            return takesAddresses ? Optional.of(changed) : Optional.empty();
        } catch (Failure unbound) {
            return Optional.empty();
        }
    }

    private static List<Candidate> candidatesIn(SyntaxTree tree) {
        List<Candidate> found = new ArrayList<>();
        for (JsonNode select : tree.matching(node -> node.has("select_list"))) {
            addCandidates(
                    (ObjectNode) select, select.path("where_clause"), innerTables(select.path("from_table")), found);
            joinsIn(select.path("from_table"))
                    .forEach(join -> addCandidates(
                            (ObjectNode) select,
                            join.path("condition"),
                            isInner(join)
                                    ? innerTables(join)
                                    : join.path("join_type").asText().matches("LEFT|SEMI|ANTI") && isRegular(join)
                                            ? innerTables(join.path("right"))
                                            : List.of(),
                            found));
        }
        return found;
    }

    private static void addCandidates(
            ObjectNode select, JsonNode condition, List<ObjectNode> tables, List<Candidate> found) {
        if (condition.path("type").asText().equals("CONJUNCTION_AND")) {
            condition.path("children").forEach(part -> addCandidates(select, part, tables, found));
        }
        int side = prefixSideOf(condition);
        if (side < 0) {
            return;
        }
        List<JsonNode> sides = SyntaxTree.arguments(condition);
        JsonNode names = sides.get(side).path("column_names");
        for (ObjectNode table : tables) {
            boolean mayHavePrefix = names.size() == 1
                    || (names.size() == 2
                            && SqlNames.foldCase(names.get(0).asText()).equals(SqlNames.foldCase(nameOf(table))));
            if (mayHavePrefix && canHideColumn(select, table)) {
                found.add(new Candidate(select, (ObjectNode) condition, sides.get(1 - side), sides.get(side), table));
            }
        }
    }

    private static Stream<JsonNode> joinsIn(JsonNode source) {
        return source.has("join_type")
                ? Stream.of(Stream.of(source), joinsIn(source.path("left")), joinsIn(source.path("right")))
                        .flatMap(joins -> joins)
                : Stream.empty();
    }

    /** Returns the tables in which repeating a row only repeats the corresponding rows of {@code source}. */
    private static List<ObjectNode> innerTables(JsonNode source) {
        if (!source.has("join_type")) {
            return source.path("type").asText().matches("BASE_TABLE|SUBQUERY") && !source.hasNonNull("sample")
                    ? List.of((ObjectNode) source)
                    : List.of();
        }
        return isInner(source)
                ? Stream.concat(innerTables(source.path("right")).stream(), innerTables(source.path("left")).stream())
                        .toList()
                : List.of();
    }

    private static boolean isInner(JsonNode join) {
        return join.path("join_type").asText().equals("INNER")
                && join.path("ref_type").asText().matches("REGULAR|CROSS")
                && join.path("alias").asText().isEmpty();
    }

    private static boolean isRegular(JsonNode join) {
        return join.path("ref_type").asText().equals("REGULAR");
    }

    private static String nameOf(JsonNode table) {
        String alias = table.path("alias").asText();
        return alias.isEmpty() ? table.path("table_name").asText() : alias;
    }

    /**
     * Whether the table can gain the key column and its repeated rows without affecting the result's columns or a
     * sample.
     */
    private static boolean canHideColumn(ObjectNode select, ObjectNode table) {
        String name = SqlNames.foldCase(nameOf(table));
        List<JsonNode> obstacles = new ArrayList<>();
        SyntaxTree.forEachObject(select, node -> {
            if (SyntaxTree.isClass(node, "POSITIONAL_REFERENCE")
                    || node.path("columns").asBoolean()
                    || node.hasNonNull("sample")
                    || (node.path("column_names").size() == 1
                            && SyntaxTree.columnName(node).equals(name))) {
                obstacles.add(node);
            }
        });
        return obstacles.isEmpty();
    }

    private void addKey(Candidate join, String key, long index) {
        ObjectNode number = SyntaxTemplate.expression(
                "_0::BIGINT", parser, SyntaxTemplate.stringLiteral(String.valueOf(index), parser));
        // The prefix is qualified, so that it cannot be taken from a neighbouring table.
        ObjectNode prefix = column(KEY, SyntaxTree.columnName(join.prefix));
        String name = nameOf(join.table);
        ObjectNode expanded = SyntaxTemplate.subquery(EXPANDED_LIST, Json.object(), parser, prefix, number)
                .put("alias", name);
        expanded.withObject("/subquery/node")
                .set("from_table", join.table.deepCopy().put("alias", KEY));
        expanded.withObject("/subquery/node/select_list/1").put("alias", key);
        join.table.removeAll().setAll(expanded);

        ObjectNode inPiece =
                SyntaxTemplate.expression("hd_piece(_0, _1) = _2", parser, join.address, number, column(key));
        join.condition.removeAll().setAll(inPiece);

        for (JsonNode star : join.select.path("select_list")) {
            String source = star.path("relation_name").asText();
            if (SyntaxTree.isClass(star, "STAR")
                    && (source.isEmpty()
                            ? isVisible(join)
                            : SqlNames.foldCase(source).equals(SqlNames.foldCase(name)))) {
                star.<ArrayNode>withArray("exclude_list").add(key);
            }
        }
    }

    /** Whether * includes the table's columns. The right side of a semi or anti join contributes no columns. */
    private static boolean isVisible(Candidate candidate) {
        return joinsIn(candidate.select.path("from_table"))
                .noneMatch(join -> join.path("join_type").asText().matches("SEMI|ANTI")
                        && innerTables(join.path("right")).contains(candidate.table));
    }

    private ObjectNode column(String... names) {
        return SyntaxTemplate.expression("x", parser).set("column_names", Json.array(List.of(names)));
    }
}
