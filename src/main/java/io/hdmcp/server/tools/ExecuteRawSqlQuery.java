package io.hdmcp.server.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.config.Durations;
import io.hdmcp.query.CoordinatorClient;
import io.hdmcp.query.request.Arguments;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.request.Requests;
import io.hdmcp.server.mcp.Tool;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Answers from a held fetch. */
final class ExecuteRawSqlQuery implements Tool {
    private static final String DESCRIPTION = """
            Answer more SQL from the records that an earlier execute_hd_query fetched, with no new transfer. Use it to \
            regroup, filter or drill down. The fetch holds the datasets that its query named, for its window, \
            and only the filter, columns or grouping that fetched shows; for anything else, call execute_hd_query again. A fetch is \
            kept for about %s after its last use, and an hour at most.""";

    private static final List<ToolParameter> PARAMETERS = List.of(
            ToolParameter.PROXY_NAME,
            ToolParameter.SQL_QUERY,
            ToolParameter.text(
                    "fetch_id",
                    "The fetch_id in the earlier result. Always pass it; without it, this session's latest fetch is used, if there is one."),
            ToolParameter.MAX_ROWS);

    private final CoordinatorClient coordinator;
    private final Duration fetchTtl;

    ExecuteRawSqlQuery(CoordinatorClient coordinator, Duration fetchTtl) {
        this.coordinator = coordinator;
        this.fetchTtl = fetchTtl;
    }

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
        return Optional.ofNullable(arguments.path("fetch_id").textValue());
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
        return coordinator
                .followUp(
                        new Requests.FollowUp(call.caller(), connectorName, fetchId, named == null, statement, budget),
                        call.cancellation())
                .map(budget::render);
    }
}
