package io.hdmcp.query.fetch;

import static io.hdmcp.model.error.ErrorCode.NO_FETCH;

import io.hdmcp.model.View;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.request.QueryPhase;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.Requests;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.sql.StatementContext;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;

/** Answers a follow-up query from a cached fetch, if the fetch holds what the SQL needs. */
public final class FollowUpRun {
    private FollowUpRun() {}

    /**
     * Evaluates the follow-up. For a caller with a forwarded key, the catalog is read again first, because only the
     * connector knows which datasets the key may still see.
     */
    public static Future<QueryResult> answer(RunningQuery running, Requests.FollowUp request, Fetch fetch) {
        running.timeline.setTarget(fetch.connector().name(), fetch.window());
        if (request.caller().key() == null) {
            return evaluate(running, request, fetch);
        }
        running.enterPhase(
                QueryPhase.PLANNING, "waiting for Proxy '" + fetch.connector().name() + "'");
        return fetch.connector().instance().catalog(running.context).compose(catalog -> {
            if (!fetch.datasets().stream()
                    .allMatch(dataset -> catalog.find(dataset.name()).equals(Optional.of(dataset)))) {
                throw new Failure(
                        NO_FETCH,
                        "The datasets of that fetch have changed, or the Proxy no longer shows them to this key. Fetch again with execute_hd_query.");
            }
            return evaluate(running, request, fetch);
        });
    }

    private static Future<QueryResult> evaluate(RunningQuery running, Requests.FollowUp request, Fetch fetch) {
        running.enterPhase(
                QueryPhase.EVALUATING, "evaluating the SQL, or waiting for an earlier query on the same fetch");
        List<QueryResult.FetchedTable> narrowed = fetch.tables().stream()
                .filter(table -> !table.filter().passesAll() || !table.hasWholeRecords())
                .toList();
        FollowUpTask task = new FollowUpTask(
                request.statement(),
                fetch.connector().name(),
                narrowed,
                narrowed.isEmpty() ? List.of() : QueryResult.FetchedTable.shortListsAmong(fetch.tables()),
                fetch.definitions().views().stream()
                        .filter(view -> view.flows() != null)
                        .map(View::name)
                        .toList(),
                new StatementContext(
                        running.now,
                        fetch.window(),
                        fetch.definitions().usedBy(request.statement().sql())),
                fetch.fetchedAt(),
                request.rows().output());
        return running.runInEngine(fetch.workspace(), task, request.rows())
                .map(answer -> fetch.toResult(running, answer.summary(), answer.usesCurrentTime(), answer.notes()));
    }
}
