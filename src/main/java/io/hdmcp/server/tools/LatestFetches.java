package io.hdmcp.server.tools;

import static io.hdmcp.model.error.ErrorCode.NO_FETCH;

import io.hdmcp.model.error.Failure;
import io.hdmcp.server.mcp.McpSession;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tracks one session's latest fetch on each connector, even if that fetch failed or is still running. A follow-up
 * without a fetch_id must never be answered from an older window than the one that the assistant last asked for.
 */
final class LatestFetches {
    private static final int MAX_REMEMBERED = 64;

    private final Deque<Attempt> newestFirst = new ArrayDeque<>();

    /** One attempt to fetch. A null {@code connectorName} means that the call named no connector, so it matches any. */
    static final class Attempt {
        private final @Nullable String connectorName;
        private String state = "is still running";
        private @Nullable String fetchId;

        private Attempt(@Nullable String connectorName) {
            this.connectorName = connectorName;
        }

        void succeeded(String id) {
            fetchId = id;
        }

        void failed() {
            state = "failed";
        }

        void submitted() {
            state = "was made with submit_hd_query, whose fetch_id is in the result of hd_query_status";
        }
    }

    static LatestFetches of(McpSession session) {
        return session.attribute(LatestFetches.class, LatestFetches::new);
    }

    Attempt begin(@Nullable String connectorName) {
        // No connector has a name this long, so the name is not stored.
        Attempt attempt = new Attempt(connectorName != null && connectorName.length() > 64 ? "" : connectorName);
        newestFirst.removeIf(older -> Objects.equals(older.connectorName, attempt.connectorName));
        newestFirst.addFirst(attempt);
        if (newestFirst.size() > MAX_REMEMBERED) {
            newestFirst.removeLast();
        }
        return attempt;
    }

    String fetchId(@Nullable String connectorName) {
        Attempt latest = newestFirst.stream()
                .filter(attempt -> connectorName == null
                        || attempt.connectorName == null
                        || connectorName.equals(attempt.connectorName))
                .findFirst()
                .orElseThrow(() -> noFetch("This session has not called execute_hd_query on that Proxy."));
        if (latest.fetchId == null) {
            throw noFetch("This session's latest fetch " + latest.state + ".");
        }
        return latest.fetchId;
    }

    private static Failure noFetch(String reason) {
        return new Failure(
                NO_FETCH, reason + " Pass the fetch_id of an earlier result, or fetch with execute_hd_query.");
    }
}
