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
 * @param name the named query that the SQL comes from, or null for the caller's own SQL, which the access policy must
 *     allow
 * @param values the values of a named query's parameters
 * @param flowSource for a named query with {@code reads_flows}, the dataset or view that the caller chose, or an empty
 *     string if the caller chose none; null for all other SQL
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

    /** Parses the SQL and checks it with the guard. This method blocks. */
    public GuardedQuery parseAndGuard(Definitions definitions, SqlParser parser) {
        return GuardedQuery.parse(sql, name == null ? null : values, definitions, parser);
    }
}
