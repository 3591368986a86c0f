package io.hdmcp.server.mcp;

import io.hdmcp.auth.Caller;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** What the server has for each caller. What a caller is not offered does not exist for them. */
public interface McpCatalog {
    String instructions(Caller caller);

    List<ListedTool> tools(Caller caller);

    List<Prompt> prompts(Caller caller);

    ResourceProvider resources();

    /** Gives the caller's task of that id, if there is one. With {@code cancel}, it is stopped first. */
    Future<Optional<Task>> task(String id, Caller caller, boolean cancel);

    /** Has {@code listener} told, from any thread, whose tools have changed. Returns whether they ever can. */
    boolean addToolListListener(Consumer<Predicate<Caller>> listener);
}
