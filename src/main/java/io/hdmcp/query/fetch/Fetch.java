package io.hdmcp.query.fetch;

import io.hdmcp.auth.Caller;
import io.hdmcp.engine.FetchWorkspace;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.run.ConnectorRegistry;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.sql.Definitions;
import java.util.List;
import java.util.stream.Stream;

/**
 * A fetched window, and the workspace with the segments that hold its records. The workspace keeps those segments, so
 * the rows never change.
 *
 * @param fetchedAt the time of the fetch, in Unix seconds
 * @param definitions the views and networks at the time of the fetch, including the flow views of its tables
 */
public record Fetch(
        String id,
        Caller owner,
        ConnectorRegistry.Registration connector,
        FetchWorkspace workspace,
        TimeWindow window,
        long fetchedAt,
        Definitions definitions,
        List<QueryResult.FetchedTable> tables) {
    public List<Dataset> datasets() {
        return tables.stream().map(QueryResult.FetchedTable::dataset).toList();
    }

    QueryResult toResult(RunningQuery query, ResultSummary result, boolean usesCurrentTime, List<String> notes) {
        return new QueryResult(
                result,
                query.id,
                id,
                connector.name(),
                window,
                tables,
                query.now,
                usesCurrentTime,
                query.elapsedMillis(),
                Stream.concat(notes.stream(), tables.stream().flatMap(QueryResult.FetchedTable::notes))
                        .toList());
    }
}
