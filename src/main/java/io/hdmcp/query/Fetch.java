package io.hdmcp.query;

import io.hdmcp.access.Caller;
import io.hdmcp.engine.Result;
import io.hdmcp.engine.Workspace;
import io.hdmcp.filter.Filter;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Window;
import java.util.List;

/**
 * One window's records in the engine, whole and ready for questions.
 *
 * @param fetchedAt in Unix seconds
 */
record Fetch(
        String id,
        Caller owner,
        Proxies.Proxy connector,
        Workspace workspace,
        Window window,
        long fetchedAt,
        List<Answer.Fetched> tables) {
    List<Dataset> datasets() {
        return tables.stream().map(Answer.Fetched::dataset).toList();
    }

    /** {@code dataset} must be one of them. */
    Filter filterOf(Dataset dataset) {
        return tables.get(datasets().indexOf(dataset)).filter();
    }

    Answer toResult(RunningQuery query, Result result, List<String> notes) {
        return new Answer(result, query.id, id, window, tables, query.now, query.elapsedMillis(), List.copyOf(notes));
    }
}
