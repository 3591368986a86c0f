package io.hdmcp.query.request;

import io.hdmcp.model.SqlConstant;
import io.hdmcp.sql.GuardedQuery;
import io.hdmcp.sql.parse.SqlParser;
import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The SQL of a request.
 *
 * @param name of the named query that it comes from; null for the caller's own SQL, which the policy must allow
 * @param values of a named query's parameters
 */
public record CallerSql(String sql, @Nullable String name, Map<String, SqlConstant> values) implements Serializable {
    public static CallerSql from(Arguments arguments) {
        return new CallerSql(arguments.requiredText("sql_query"), null, Map.of());
    }

    /** Blocks. */
    public GuardedQuery parseAndGuard(SqlParser parser) {
        return name == null ? GuardedQuery.parse(sql, parser) : GuardedQuery.parse(sql, values, parser);
    }
}
