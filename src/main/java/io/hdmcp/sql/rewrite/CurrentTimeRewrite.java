package io.hdmcp.sql.rewrite;

import static io.hdmcp.sql.parse.SyntaxTree.functionName;
import static io.hdmcp.sql.parse.SyntaxTree.isClass;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Replaces now() and similar functions with the query's fixed current time. If the clock advanced between choosing the
 * batches and evaluating the SQL, {@code ts < now() - INTERVAL 5 MINUTE} would ask for records that were not fetched.
 */
public final class CurrentTimeRewrite implements Rewriter.Rule {
    private static final String INSTANT = "_0::TIMESTAMPTZ";
    /** The cast through TIMESTAMPTZ shows {@code LocalTimes} that this time is in UTC. */
    private static final String ZONELESS = INSTANT + "::TIMESTAMP";

    private static final String DATE = ZONELESS + "::DATE";
    private static final String TIME = ZONELESS + "::TIME";

    private static final Map<String, String> KEYWORDS = Map.of(
            "current_timestamp",
            INSTANT,
            "localtimestamp",
            ZONELESS,
            "current_date",
            DATE,
            "current_time",
            TIME + "::TIMETZ",
            "localtime",
            TIME);

    /** The replacement of each function, keyed by its name and number of arguments. */
    private static final Map<String, String> FUNCTIONS = Map.of(
            "now/0", INSTANT,
            "get_current_timestamp/0", INSTANT,
            "transaction_timestamp/0", INSTANT,
            "current_localtimestamp/0", ZONELESS,
            "today/0", DATE,
            "current_date/0", DATE,
            "get_current_time/0", TIME + "::TIMETZ",
            "current_localtime/0", TIME,
            "ago/1", INSTANT + " - _1::INTERVAL",
            "age/1", "age(" + DATE + "::TIMESTAMP, _1)");

    private final String now;
    private final SqlParser parser;

    /** The names of columns and aliases. A column shadows a keyword of the same name, such as current_date. */
    private final Set<String> columnNames = new HashSet<>();

    private boolean wasUsed;

    public CurrentTimeRewrite(long nowSeconds, SyntaxTree tree, List<Dataset> datasets, SqlParser parser) {
        this.now = Instant.ofEpochSecond(nowSeconds).toString();
        this.parser = parser;
        datasets.forEach(
                dataset -> dataset.fields().forEach(field -> columnNames.add(SqlNames.foldCase(field.name()))));
        SyntaxTree.forEachObject(tree.root(), node -> {
            if (!isClass(node, "COLUMN_REF")
                    || !SyntaxTree.columnName(node)
                            .equals(SqlNames.foldCase(node.path("alias").asText()))) {
                columnNames.add(SqlNames.foldCase(node.path("alias").asText()));
            }
        });
    }

    static boolean isKeyword(String name) {
        return KEYWORDS.containsKey(name);
    }

    public boolean wasUsed() {
        return wasUsed;
    }

    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        List<JsonNode> operands = new ArrayList<>(SyntaxTree.arguments(node));
        boolean isKeyword = node.path("column_names").size() == 1 && !columnNames.contains(SyntaxTree.columnName(node));
        String template = isKeyword
                ? KEYWORDS.get(SyntaxTree.columnName(node))
                : FUNCTIONS.get(functionName(node) + "/" + operands.size());
        return Optional.ofNullable(template).map(sql -> {
            wasUsed = true;
            operands.add(0, SyntaxTemplate.stringLiteral(now, parser));
            return SyntaxTemplate.expression(sql, parser, operands.toArray(JsonNode[]::new));
        });
    }
}
