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
 * The identity behind a request, and how the request arrived. The user and groups are passed on to the connector.
 *
 * @param key the caller's own key, if any, which is sent to the connector in place of the service's credential
 * @param pinnedConnector the only connector that the caller's endpoint serves, if the endpoint is pinned to one
 * @param session the MCP session that the request belongs to, if any
 * @param endpointUrl the MCP URL as the caller knows it, for building links; null if the request is not over HTTP
 * @param trace the distributed trace that the request belongs to, if the request names one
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

    /** Returns the user who started the process, who is the caller when there is no HTTP request. */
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

    /** Returns this caller as the owner of a session. The trace is dropped, because it belongs to a single request. */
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

    /** Returns this caller without the session, endpoint URL and trace, which only say how the request arrived. */
    public Caller identity() {
        return new Caller(user, groups, key, pinnedConnector, null, null, null);
    }

    /** Returns whether the two callers have the same identity, so that each may use what the other created. */
    public boolean hasSameIdentityAs(Caller other) {
        return identity().equals(other.identity());
    }

    /**
     * Returns whether this caller may be shown the ids that {@code other} created. Knowing an id is enough to use it
     * within one identity, so callers without a user name are shown only the ids from their own session.
     */
    public boolean maySeeIdsOf(Caller other) {
        return hasSameIdentityAs(other) && (user != null || (session != null && session.equals(other.session)));
    }

    /** Returns the unit of fair sharing that this caller belongs to: a user, a key or an anonymous session. */
    public String tenant() {
        return user != null ? "user " + user : key != null ? key.toString() : "session " + session;
    }

    /**
     * Returns the tenant for the limits on sessions and open streams. All anonymous callers count as one tenant,
     * because anyone can open more sessions.
     */
    public String sessionLimitTenant() {
        return withSession(null).tenant();
    }

    /** Returns whether this caller has no user, key or session. All such callers have the same {@link #tenant}. */
    public boolean isAnonymousWithoutSession() {
        return user == null && key == null && session == null;
    }

    /** Returns the identity as JSON, which is equal for equal identities in any process and contains no secret. */
    public ObjectNode identityJson() {
        return Json.object()
                .put("user", user)
                .<ObjectNode>set("groups", Json.array(new TreeSet<>(groups)))
                .put("key", key == null ? null : key.toString())
                .put("endpoint", pinnedConnector);
    }
}
