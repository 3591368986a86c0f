package io.hdmcp.sql.rewrite;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.SqlConstant;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import io.hdmcp.sql.parse.SyntaxTemplate;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Replaces each {@code $name} with a constant node. A value is never spliced into SQL text, so it cannot change the
 * statement, and it is pushed down like any other constant.
 */
public final class ParameterRewrite implements Rewriter.Rule {
    private final Map<String, SqlConstant> values;
    private final SqlParser parser;
    private final Set<String> unused;

    private ParameterRewrite(Map<String, SqlConstant> values, SqlParser parser) {
        this.values = values;
        this.parser = parser;
        this.unused = new TreeSet<>(values.keySet());
    }

    public static ParsedStatement bind(ParsedStatement statement, Map<String, SqlConstant> values, SqlParser parser) {
        ParameterRewrite rule = new ParameterRewrite(values, parser);
        ParsedStatement bound = statement.rewrite(rule, parser);
        if (!rule.unused.isEmpty()) {
            // Otherwise the caller would assume that the answer had been filtered by the unused value.
            throw new Failure(
                    INVALID_SQL,
                    "The SQL does not use $" + String.join(" or $", rule.unused)
                            + " as a value. Have the query's author write each parameter outside quotes and comments.");
        }
        return bound;
    }

    @Override
    public Optional<ObjectNode> replace(ObjectNode node, JsonNode enclosing) {
        if (!SyntaxTree.isClass(node, "PARAMETER")) {
            return Optional.empty();
        }
        String name = SqlNames.foldCase(node.path("identifier").asText());
        SqlConstant value = values.get(name);
        if (value == null) {
            throw new Failure(
                    INVALID_SQL,
                    "The SQL uses " + Failure.quote("$" + name)
                            + ", which is not one of its parameters. Have the query's author declare it.");
        }
        unused.remove(name);
        if (value.text() == null) {
            return Optional.of(SyntaxTemplate.expression("NULL", parser));
        }
        ObjectNode text = SyntaxTemplate.stringLiteral(value.text(), parser);
        return Optional.of(
                value.cast() == null ? text : SyntaxTemplate.expression("_0::" + value.cast(), parser, text));
    }
}
