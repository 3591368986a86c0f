package io.hdmcp.mcp;

import static io.hdmcp.failure.Code.CANCELLED;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.access.Caller;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** What one client's requests share. A request that names no session gets one of its own. One event loop owns it. */
public final class Session {
    /** Cancelled when the client ends the session, which stops its calls. */
    final Cancellation life = new Cancellation();
    /** The running calls, by request id. */
    final Map<JsonNode, Cancellation> calls = new HashMap<>();

    final Caller owner;
    private final Map<Class<?>, Object> notes = new HashMap<>();

    /** Until a handshake says otherwise, the one that the specification says to assume. */
    Revision revision = Revision.V2025_03_26;

    Session(Caller owner) {
        this.owner = owner;
    }

    /** What tools keep from one call to the next. */
    public <T> T note(Class<T> kind, Supplier<T> first) {
        return kind.cast(notes.computeIfAbsent(kind, absent -> first.get()));
    }

    void end() {
        life.cancel(new Failure(CANCELLED, "The session has ended. Start a new one."));
    }
}
