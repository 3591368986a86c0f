package io.hdmcp.server.mcp;

import io.hdmcp.auth.Caller;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The tools, prompts and resources offered to each caller. Anything not offered to a caller appears not to exist. */
public interface McpCatalog {
    String instructions(Caller caller);

    List<ListedTool> tools(Caller caller);

    List<Prompt> prompts(Caller caller);

    ResourceProvider resources();

    /** Returns the caller's task with that id, if any. If {@code cancel} is true, the task is cancelled first. */
    Future<Optional<Task>> task(String id, Caller caller, boolean cancel);

    /**
     * Registers a listener that is called, on any thread, with a predicate that matches the callers whose tools have
     * changed. Returns whether any caller's tools can ever change.
     */
    boolean addToolListListener(Consumer<Predicate<Caller>> listener);
}
