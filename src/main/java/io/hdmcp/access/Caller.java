package io.hdmcp.access;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Who is asking. Fetches belong to an equal caller, and the Proxy is told the name. */
public record Caller(@Nullable String user, Set<String> groups) {
    public static final Caller ANONYMOUS = new Caller(null, Set.of());

    public static final String USER_HEADER = "X-Forwarded-User";
    public static final String GROUPS_HEADER = "X-Forwarded-Groups";
}
