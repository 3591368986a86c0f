package io.hdmcp.query.run;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static java.util.Objects.requireNonNull;

import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Limits the number of queries that are running or queued. Only the coordinator's event loop may use this class. */
public final class AdmissionControl {
    private final int limit;
    private final Map<Long, RunningQuery> byNumber = new HashMap<>();

    /** Each tenant's queries, oldest first, excluding those that were cancelled to make room for another tenant. */
    private final Map<String, Deque<RunningQuery>> byTenant = new HashMap<>();

    public AdmissionControl(int limit) {
        this.limit = limit;
    }

    /**
     * Admits the query and runs {@code work}. If the query is cancelled, the future fails at once, but the query keeps
     * its slot until its work has stopped.
     */
    public <R> Future<R> run(long number, RunningQuery query, Function<RunningQuery, Future<R>> work) {
        try {
            admit(number, query);
        } catch (Failure busy) {
            return Future.failedFuture(busy);
        }
        return query.cancellation()
                .race(query.run(work)
                        .recover(cause -> Future.failedFuture(Failure.from(cause, query.id)))
                        .andThen(ended -> release(number)));
    }

    /**
     * Takes a slot for the query. At the limit, the newest query of the tenant with the most queries is cancelled to
     * make room, provided that tenant has at least two more than this query's tenant. Otherwise this query is refused.
     */
    private void admit(long number, RunningQuery query) {
        String tenant = query.share().tenant();
        if (byNumber.size() >= limit) {
            Failure busy = new Failure(
                    BUSY, limit + " queries are running or queued (HD_MCP_MAX_QUERIES). Try again shortly.");
            int own = byTenant.getOrDefault(tenant, new ArrayDeque<>()).size();
            Deque<RunningQuery> largest = byTenant.values().stream()
                    .max(Comparator.comparingInt(Deque::size))
                    .filter(most -> most.size() > own + 1)
                    .orElseThrow(() -> busy);
            largest.removeLast().cancellation().cancel(busy);
        }
        byNumber.put(number, query);
        byTenant.computeIfAbsent(tenant, first -> new ArrayDeque<>()).addLast(query);
    }

    private void release(long number) {
        RunningQuery query = requireNonNull(byNumber.remove(number));
        byTenant.computeIfPresent(query.share().tenant(), (tenant, queries) -> {
            queries.remove(query);
            return queries.isEmpty() ? null : queries;
        });
    }

    public int size() {
        return byNumber.size();
    }

    public Optional<RunningQuery> find(long number) {
        return Optional.ofNullable(byNumber.get(number));
    }

    public List<RunningQuery> all() {
        return List.copyOf(byNumber.values());
    }
}
