package io.hdmcp.auth;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.config.AccessSettings;
import io.hdmcp.model.Json;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The identity behind a request, and how the request arrived. The connector is told the user and groups.
 *
 * @param key what the connector is shown in place of our credential, if the caller brought one
 * @param pinnedConnector the only connector that the caller's endpoint serves, if it is pinned
 * @param session the MCP session that the request came in, if any
 * @param endpointUrl the MCP URL as the caller knows it, for links. Null without HTTP
 * @param trace what the request is part of, if it says
 */
public record Caller(
        @Nullable String user,
        Set<String> groups,
        @Nullable ForwardedKey key,
        @Nullable String pinnedConnector,
        @Nullable String session,
        @Nullable String endpointUrl,
        @Nullable TraceContext trace) {
    public static final Caller ANONYMOUS = new Caller(null, Set.of(), null, null, null, null, null);

    public static Caller named(String user, Set<String> groups) {
        return new Caller(user, groups, null, null, null, null, null);
    }

    /** Whoever started the process, which is the caller where there is no HTTP request. */
    public static Caller local(AccessSettings settings) {
        return named(settings.user(), settings.role() == null ? Set.of() : Set.of(settings.role()))
                .withPinnedConnector(settings.pinnedConnector());
    }

    public Caller withPinnedConnector(@Nullable String name) {
        return new Caller(user, groups, key, name, session, endpointUrl, trace);
    }

    public Caller withEndpointUrl(String url) {
        return new Caller(user, groups, key, pinnedConnector, session, url, trace);
    }

    /** Outside any one request. */
    public Caller withSession(@Nullable String id) {
        return new Caller(user, groups, key, pinnedConnector, id, endpointUrl, null);
    }

    public Caller withTrace(@Nullable TraceContext context) {
        return Objects.equals(context, trace)
                ? this
                : new Caller(user, groups, key, pinnedConnector, session, endpointUrl, context);
    }

    public Map<String, String> traceHeaders() {
        return trace == null ? Map.of() : trace.headers();
    }

    /** Without how the request arrived. */
    public Caller identity() {
        return new Caller(user, groups, key, pinnedConnector, null, null, null);
    }

    /** What one made, the other may use. */
    public boolean hasSameIdentityAs(Caller other) {
        return identity().equals(other.identity());
    }

    /** An id is a handle, so those who share an identity that has no name are shown only their own session's. */
    public boolean maySeeIdsOf(Caller other) {
        return hasSameIdentityAs(other) && (user != null || (session != null && session.equals(other.session)));
    }

    /** Equal for callers who have one share of the service between them. Anonymous ones are told apart by session. */
    public String tenant() {
        return user != null ? "user " + user : key != null ? key.toString() : "session " + session;
    }

    /** The tenant for the limits on sessions and open streams. Anonymous callers count as one, because anyone can open more sessions. */
    public String sessionOwner() {
        return withSession(null).tenant();
    }

    /** Whether nothing tells this caller from others, so that they are all one {@link #tenant}. */
    public boolean isIndistinct() {
        return user == null && key == null && session == null;
    }

    /** Equal for those who have one identity, in any process. It holds no secret. */
    public ObjectNode identityJson() {
        return Json.object()
                .put("user", user)
                .<ObjectNode>set("groups", Json.array(new TreeSet<>(groups)))
                .put("key", key == null ? null : key.toString())
                .put("endpoint", pinnedConnector);
    }
}
