package io.hdmcp.sql.rewrite;

import static io.hdmcp.sql.parse.SyntaxTree.functionName;
import static io.hdmcp.sql.parse.SyntaxTree.isClass;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * Adds the casts that DuckDB needs to match a list of addresses written as text, in two cases: against an integer
 * column, and through {@code IN (SELECT ...)}. Each change is kept only if the plan shows that it helped.
 */
public final class AddressListRewrite {
    /** Limits the rewrites that are tried, because each makes DuckDB bind the whole statement again. */
    private static final int MAX_TRIALS = 32;

    private static final int MAX_COMPARED_COLUMNS = 8;

    private final SqlParser parser;
    private final List<Dataset> datasets;

    public AddressListRewrite(SqlParser parser, List<Dataset> datasets) {
        this.parser = parser;
        this.datasets = datasets;
    }

    public BoundStatement bind(ParsedStatement statement) {
        return castSubqueries(bindWithTypedLists(statement));
    }

    /**
     * An integer column can be compared with addresses, but not with their text. If the statement does not bind, or
     * casts text to integers, this method tries casting the address literals in its lists to the address type.
     */
    private BoundStatement bindWithTypedLists(ParsedStatement statement) {
        try {
            BoundStatement bound = BoundStatement.of(statement, parser, datasets);
            long textToIntegerCasts = bound.plan().textToIntegerCastCount();
            return textToIntegerCasts == 0
                    ? bound
                    : tryRule(statement, this::castListItem)
                            .filter(typed -> typed.plan().textToIntegerCastCount() < textToIntegerCasts)
                            .orElse(bound);
        } catch (Failure unbound) {
            return tryRule(statement, this::castListItem).orElseThrow(() -> unbound);
        }
    }

    /**
     * Casts an address literal to the address type if it is an item of VALUES, of a SELECT list or of a list literal.
     */
    private Optional<ObjectNode> castListItem(ObjectNode node, JsonNode enclosing) {
        boolean isItem = !enclosing.has("class")
                || isClass(enclosing, "SUBQUERY")
                || functionName(enclosing).equals("list_value");
        return SyntaxTree.stringConstant(node)
                .filter(text -> isItem)
                .flatMap(Address::parse)
                .map(address -> SyntaxTemplate.expression("_0::UUID", parser, node));
    }

    /**
     * Adds an explicit cast inside {@code addr IN (SELECT text ...)}, where DuckDB would otherwise use its built-in
     * UUID cast instead of hd-mcp's address cast.
     */
    private BoundStatement castSubqueries(BoundStatement start) {
        BoundStatement best = start;
        int trials = 0;
        for (int subquery = 0;
                best.plan().builtInAddressCastCount() > 0
                        && subquery < comparedSubqueries(best.statement()).size();
                subquery++) {
            int columns = comparedColumns(comparedSubqueries(best.statement()).get(subquery));
            for (int column = 1;
                    column <= columns && columns <= MAX_COMPARED_COLUMNS && trials++ < MAX_TRIALS;
                    column++) {
                long left = best.plan().builtInAddressCastCount();
                best = tryRule(best.statement(), castColumn(subquery, column, columns))
                        .filter(trial -> trial.plan().builtInAddressCastCount() < left)
                        .orElse(best);
            }
        }
        return best;
    }

    private List<JsonNode> comparedSubqueries(ParsedStatement statement) {
        return statement.nodesInRewriteOrder(AddressListRewrite::isCompared, parser);
    }

    private Rewriter.Rule castColumn(int subquery, int column, int columns) {
        String select = IntStream.rangeClosed(1, columns)
                .mapToObj(i -> "#" + i + (i == column ? "::UUID" : ""))
                .collect(joining(", ", "SELECT ", " FROM (FROM t)"));
        AtomicInteger visited = new AtomicInteger();
        return (node, enclosing) -> {
            if (!isCompared(node) || visited.getAndIncrement() != subquery) {
                return Optional.empty();
            }
            node.withObjectProperty("subquery")
                    .set("node", SyntaxTemplate.query(select, parser, node.at("/subquery/node")));
            return Optional.of(node);
        };
    }

    private static boolean isCompared(JsonNode node) {
        return node.path("subquery_type").asText().equals("ANY");
    }

    private static int comparedColumns(JsonNode subquery) {
        JsonNode left = subquery.path("child");
        return functionName(left).equals("row") ? SyntaxTree.arguments(left).size() : 1;
    }

    private Optional<BoundStatement> tryRule(ParsedStatement statement, Rewriter.Rule rule) {
        return BoundStatement.tryRule(statement, rule, parser, datasets);
    }
}
