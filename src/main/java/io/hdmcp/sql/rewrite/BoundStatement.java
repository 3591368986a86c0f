package io.hdmcp.sql.rewrite;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.BoundPlan;
import io.hdmcp.sql.parse.ParsedStatement;
import io.hdmcp.sql.parse.Rewriter;
import io.hdmcp.sql.parse.SqlParser;
import java.util.List;
import java.util.Optional;

/** A statement with its plan. */
public record BoundStatement(ParsedStatement statement, BoundPlan plan) {
    static BoundStatement of(ParsedStatement statement, SqlParser parser, List<Dataset> datasets) {
        return new BoundStatement(statement, statement.bind(parser, datasets));
    }

    /**
     * Applies the rule and binds the result. Returns empty if the rule changes nothing or makes the statement invalid.
     */
    static Optional<BoundStatement> tryRule(
            ParsedStatement statement, Rewriter.Rule rule, SqlParser parser, List<Dataset> datasets) {
        try {
            return Optional.of(statement.rewrite(rule, parser))
                    .filter(changed -> !changed.equals(statement))
                    .map(changed -> of(changed, parser, datasets));
        } catch (Failure didNotHelp) {
            return Optional.empty();
        }
    }
}
