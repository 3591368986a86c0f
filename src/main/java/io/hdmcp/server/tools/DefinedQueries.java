package io.hdmcp.server.tools;

import static io.hdmcp.model.error.ErrorCode.BUSY;

import io.hdmcp.auth.Caller;
import io.hdmcp.model.error.Failure;
import io.hdmcp.server.mcp.ListedTool;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The queries that callers have defined for themselves. Any thread may read them. */
final class DefinedQueries {
    static final Duration LIFETIME = Duration.ofHours(8);
    static final int MAX_PER_CALLER = 50;

    private static final int MAX_TOTAL = 2000;

    private final Map<Caller, Map<String, Entry>> byOwner = new HashMap<>();
    private final Consumer<Caller> onChange;
    private int count;

    private record Entry(ListedTool tool, long expiryTimer) {}

    DefinedQueries(Consumer<Caller> onChange) {
        this.onChange = onChange;
    }

    synchronized List<ListedTool> of(Caller caller) {
        return byOwner.getOrDefault(caller.identity(), Map.of()).values().stream()
                .map(Entry::tool)
                .toList();
    }

    /** Adds a query, replacing any query of the same name that the caller has. */
    synchronized void define(Caller caller, ListedTool tool, Duration lifetime) {
        Caller owner = caller.identity();
        Vertx vertx = Vertx.currentContext().owner();
        Map<String, Entry> own = byOwner.getOrDefault(owner, new TreeMap<>());
        Entry replaced = own.get(tool.name());
        if (replaced != null) {
            vertx.cancelTimer(replaced.expiryTimer());
        } else if (own.size() == MAX_PER_CALLER || count == MAX_TOTAL) {
            throw new Failure(
                    BUSY,
                    "The limit on defined queries has been reached: " + MAX_PER_CALLER + " for each caller, and "
                            + MAX_TOTAL
                            + " in total. Replace one of your own queries by reusing its name, or try again later.");
        } else {
            count++;
        }
        own.put(tool.name(), new Entry(tool, vertx.setTimer(lifetime.toMillis(), expired -> remove(owner, own, tool))));
        byOwner.put(owner, own);
        onChange.accept(owner);
    }

    private synchronized void remove(Caller owner, Map<String, Entry> own, ListedTool tool) {
        count--;
        own.remove(tool.name());
        byOwner.remove(owner, Map.of());
        onChange.accept(owner);
    }
}
