package io.hdmcp.query.request;

import io.hdmcp.model.SqlConstant;
import io.hdmcp.sql.Definitions;
import io.hdmcp.sql.GuardedQuery;
import io.hdmcp.sql.parse.SqlParser;
import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The SQL of a request.
 *
 * @param name of the named query that it comes from; null for the caller's own SQL, which the policy must allow
 * @param flowSource for a named query that reads any flows, the dataset or view that was asked for, or empty for none. Null for other SQL
 * @param values of a named query's parameters
 */
public record CallerSql(
        String sql,
        @Nullable String name,
        Map<String, SqlConstant> values,
        @Nullable String flowSource) implements Serializable {
    public CallerSql(String sql, @Nullable String name, Map<String, SqlConstant> values) {
        this(sql, name, values, null);
    }

    public static CallerSql from(Arguments arguments) {
        return new CallerSql(arguments.requiredText("sql_query"), null, Map.of());
    }

    /** Blocks. */
    public GuardedQuery parseAndGuard(Definitions definitions, SqlParser parser) {
        return GuardedQuery.parse(sql, name == null ? null : values, definitions, parser);
    }
}
