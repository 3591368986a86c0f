package io.hdmcp.query.history;

import static io.hdmcp.model.error.ErrorCode.NO_FETCH;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.fetch.FullScanConsentRequired;
import io.hdmcp.query.request.CallerSql;
import io.hdmcp.query.run.RunningQuery;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The running queries, and the most recent ones that have ended. Only the coordinator's event loop may use this class.
 */
public final class QueryHistory {
    static final int MAX_ENDED = 2000;
    static final int MAX_RESULTS = 1000;

    /** A chart's result can be large, so it counts as one further result for every this many bytes. */
    private static final int BYTES_PER_RESULT = 64_000;

    private static final int MAX_LISTED = 50;

    private final Map<String, LoggedQuery> byId = new LinkedHashMap<>();
    private final EndedQueries endedQueries = new EndedQueries(MAX_ENDED);
    /** Kept separately, so that many quick calls cannot evict a background result that has not been collected yet. */
    private final EndedQueries backgroundResults = new EndedQueries(MAX_RESULTS);

    /**
     * A bounded set of ended queries. When the set is full, a tenant that exceeds its equal share loses its own oldest
     * query. Otherwise the oldest query of any tenant is dropped.
     */
    private final class EndedQueries {
        private final int capacity;
        private final Map<String, Integer> usedByTenant = new HashMap<>();
        private int used;
        private final Set<LoggedQuery> all = new LinkedHashSet<>();
        private final Map<String, Deque<LoggedQuery>> byTenant = new HashMap<>();

        EndedQueries(int capacity) {
            this.capacity = capacity;
        }

        void add(LoggedQuery query) {
            all.add(query);
            Deque<LoggedQuery> own = byTenant.computeIfAbsent(query.owner.tenant(), first -> new ArrayDeque<>());
            own.addLast(query);
            used += weightOf(query);
            usedByTenant.merge(query.owner.tenant(), weightOf(query), Integer::sum);
            while (used > capacity) {
                boolean hasItsShare = own.size() > 1
                        && usedByTenant.getOrDefault(query.owner.tenant(), 0) > capacity / byTenant.size();
                drop(hasItsShare ? own.getFirst() : all.iterator().next());
            }
        }

        /** Removes a query, which must be the oldest of its tenant. */
        void drop(LoggedQuery query) {
            all.remove(query);
            used -= weightOf(query);
            usedByTenant.computeIfPresent(
                    query.owner.tenant(), (tenant, held) -> held == weightOf(query) ? null : held - weightOf(query));
            byId.remove(query.id);
            byTenant.computeIfPresent(query.owner.tenant(), (tenant, queries) -> {
                queries.removeFirst();
                return queries.isEmpty() ? null : queries;
            });
        }
    }

    private static int weightOf(LoggedQuery query) {
        return 1 + query.largeResultBytes / BYTES_PER_RESULT;
    }

    /** Drops old background results, because their owner may since have lost access to the rows that they contain. */
    public void dropResultsEndedBefore(long nanos) {
        backgroundResults.all.stream()
                .takeWhile(query -> query.endedNanos - nanos < 0)
                .toList()
                .forEach(backgroundResults::drop);
    }

    /**
     * Whether any background query is still running, or has an uncollected result that has waited for less than
     * {@code timeout}. The wait counts from {@code sinceNanos}, or from the query's end if that is later.
     */
    public boolean hasUncollectedResult(long sinceNanos, Duration timeout) {
        return byId.values().stream().anyMatch(query -> query.awaitsCollection(sinceNanos, timeout));
    }

    public LoggedQuery begin(RunningQuery running, LoggedQuery.Kind kind, CallerSql statement) {
        LoggedQuery query = new LoggedQuery(running, kind, statement);
        byId.put(query.id, query);
        return query;
    }

    public void end(LoggedQuery query, @Nullable Failure failure, @Nullable Object answer) {
        query.end(failure, answer);
        if (failure instanceof FullScanConsentRequired) {
            // A request for consent is not kept in the history, because the query is run again if the person agrees.
            byId.remove(query.id);
            return;
        }
        (query.isInBackground ? backgroundResults : endedQueries).add(query);
    }

    /** Returns the caller's query. Another caller's query gets the same error as one that does not exist. */
    public LoggedQuery find(String id, Caller caller) {
        LoggedQuery query = byId.get(id);
        if (query == null || !query.owner.hasSameIdentityAs(caller)) {
            throw new Failure(
                    NO_FETCH,
                    "There is no such query: it is no longer kept, or never existed. Check that this is a query_id and not a fetch_id, or run the query again.");
        }
        return query;
    }

    public Optional<LoggedQuery> findInBackground(String id, Caller caller) {
        return Optional.ofNullable(byId.get(id))
                .filter(query -> query.isInBackground && query.owner.hasSameIdentityAs(caller));
    }

    public ObjectNode list(Caller caller) {
        List<LoggedQuery> own = byId.values().stream()
                .filter(query -> caller.maySeeIdsOf(query.owner))
                .toList();
        ObjectNode log = Json.object();
        ArrayNode queries = log.putArray("queries");
        for (int i = own.size() - 1; i >= Math.max(0, own.size() - MAX_LISTED); i--) {
            queries.add(own.get(i).summaryJson());
        }
        ArrayNode notes = log.putArray("notes");
        if (own.size() > MAX_LISTED) {
            notes.add("These are the newest " + MAX_LISTED + " of " + own.size() + ".");
        }
        if (!caller.maySeeIdsOf(caller)) {
            notes.add(
                    "You have neither a user name nor a session, so your queries cannot be told from other callers' and are not listed. Pass the query_id of a result.");
        }
        return log;
    }
}
