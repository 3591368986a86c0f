package io.hdmcp.auth;

import io.hdmcp.config.AccessSettings;
import io.hdmcp.config.ConnectorConfig;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;

/** Decides what an authenticated caller may use. The same rules apply at every endpoint. */
public record AccessPolicy(AccessSettings settings) {
    /** Returns the reason why the caller may not send their own SQL, or empty if they may. */
    public Optional<String> sqlRefusalReason(Caller caller) {
        return settings.mode() == AccessSettings.Mode.INLINE
                ? roleRefusalReason(caller)
                : Optional.of("Only named queries may run here. HD_MCP_MODE=inline would allow SQL.");
    }

    public boolean mayDefineQueries(Caller caller) {
        return allowsDefiningQueries()
                && caller.user() != null
                && roleRefusalReason(caller).isEmpty();
    }

    /** Returns whether the settings allow any caller to define queries. */
    public boolean allowsDefiningQueries() {
        return settings.allowsWrites() && settings.mode() != AccessSettings.Mode.SEALED;
    }

    private Optional<String> roleRefusalReason(Caller caller) {
        Set<String> roles = settings.role() == null ? caller.groups() : Set.of(settings.role());
        return settings.sqlRoles().contains("*") || !Collections.disjoint(settings.sqlRoles(), roles)
                ? Optional.empty()
                : Optional.of(
                        "SQL needs a role in HD_MCP_SQL_ROLES, and you have none of those roles. Use a named query.");
    }

    /** Returns whether the caller can see the connector. An endpoint pinned to one connector hides all the others. */
    public static boolean isVisible(Caller caller, String connectorName) {
        return caller.pinnedConnector() == null || caller.pinnedConnector().equals(connectorName);
    }

    public static boolean allowsGroupsOf(ConnectorConfig connector, Caller caller) {
        return connector.allowGroups() == null || !Collections.disjoint(connector.allowGroups(), caller.groups());
    }
}
