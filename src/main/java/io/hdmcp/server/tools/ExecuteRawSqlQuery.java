package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.config.Durations;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The {@code execute_raw_sql_query} tool, which runs SQL over the records of an earlier fetch. */
record ExecuteRawSqlQuery(QueryCalls queries, Duration fetchTtl) implements Tool {
    private static final String DESCRIPTION = """
            Answer more SQL from an earlier fetch, with no new transfer. It holds only the window, datasets, filter, columns \
            and grouping that its result showed; for anything else, call execute_hd_query. A fetch is kept for about %s after \
            its last use, and an hour at most.""";

    private static final List<ToolParameter> PARAMETERS = List.of(
            ToolParameter.PROXY_NAME.brief(),
            ToolParameter.SQL_QUERY.brief(),
            ToolParameter.text(
                    "fetch_id", "From the earlier result. Always pass it; the default is this session's latest fetch."),
            ToolParameter.MAX_ROWS.brief());

    @Override
    public Definition definition() {
        return new Definition(
                "execute_raw_sql_query",
                "Query an earlier fetch",
                DESCRIPTION.formatted(Durations.print(fetchTtl)),
                ToolParameter.inputSchema(PARAMETERS));
    }

    @Override
    public Optional<String> routingIdIn(JsonNode arguments) {
        return QueryCalls.fetchIdIn(arguments);
    }

    @Override
    public Future<ObjectNode> call(Call call) {
        Arguments arguments = ToolParameter.read(PARAMETERS, call);
        RowBudget budget = new RowBudget(arguments);
        CallerSql statement = CallerSql.from(arguments);
        String connectorName = arguments.text("proxy_name");
        String named = arguments.text("fetch_id");
        String fetchId =
                named != null ? named : LatestFetches.of(call.session()).fetchId(connectorName);
        Requests.FollowUp query =
                new Requests.FollowUp(call.caller(), connectorName, fetchId, named == null, statement, budget);
        return queries.run(call, queries.withLink(query, budget::render));
    }
}
