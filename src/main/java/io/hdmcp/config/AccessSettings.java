package io.hdmcp.config;

import io.hdmcp.model.address.Prefix;
import io.hdmcp.model.error.SetupException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The environment variables that decide who a caller is and what the caller may use. docs/security.md explains them.
 *
 * @param publicUrl the MCP URL that clients use; if null, the URL is derived from the host name in each request
 * @param pinnedConnector the only connector that the process serves, or null if it is not pinned to one
 * @param role the role of every caller, or null if the role is not pinned
 * @param user the caller's name when there is no HTTP request to identify the caller, such as over stdio
 */
public record AccessSettings(
        Auth auth,
        @Nullable URI publicUrl,
        @Nullable String pinnedConnector,
        Mode mode,
        Set<String> sqlRoles,
        @Nullable String role,
        String user,
        boolean allowsWrites,
        @Nullable Path namedQueriesFile) {
    public static final String USER_HEADER = "X-Forwarded-User";
    public static final String GROUPS_HEADER = "X-Forwarded-Groups";

    private static final Map<String, List<String>> VARIABLES_OF_MODE = Map.of(
            "front-door", List.of("HD_MCP_TRUSTED_PROXIES", "HD_MCP_USER_HEADER", "HD_MCP_GROUPS_HEADER"),
            "jwt",
                    List.of(
                            "HD_MCP_JWKS_URL",
                            "HD_MCP_JWT_ISSUER",
                            "HD_MCP_JWT_AUDIENCE",
                            "HD_MCP_JWT_ROLES_CLAIM",
                            "HD_MCP_JWT_SCOPES"));
    private static final String NAME = "[^\\p{Cc},]+";

    /** How the caller of an HTTP request is authenticated. */
    public sealed interface Auth {}

    public record NoAuth() implements Auth {}

    public record FrontDoor(List<Prefix> trustedProxies, String userHeader, String groupsHeader) implements Auth {}

    public record Jwt(URI keysUrl, String issuer, String audience, String rolesClaim, List<String> scopes)
            implements Auth {}

    public record ForwardKey() implements Auth {}

    /** Each mode allows everything that the modes before it allow. */
    public enum Mode {
        SEALED,
        AUTHORING,
        INLINE
    }

    static AccessSettings from(Environment environment) {
        Auth auth = auth(environment);
        String role = environment.matching("HD_MCP_ROLE", "one role", NAME).orElse(null);
        String defaultSqlRoles = auth instanceof Jwt || role != null ? "owner,developer" : "*";
        return new AccessSettings(
                auth,
                environment
                        .url("HD_MCP_PUBLIC_URL")
                        .or(() -> auth instanceof Jwt jwt ? Environment.webUrl(jwt.audience()) : Optional.empty())
                        .orElse(null),
                environment
                        .matching("HD_MCP_PROXY", "the name of a Proxy", ConnectorConfig.NAME_PATTERN)
                        .orElse(null),
                Mode.valueOf(environment
                        .matching("HD_MCP_MODE", "sealed, authoring or inline", "sealed|authoring|inline")
                        .orElse("inline")
                        .toUpperCase(Locale.ROOT)),
                Set.copyOf(Environment.items(environment
                        .matching("HD_MCP_SQL_ROLES", "roles separated by commas, or *", NAME + "(," + NAME + ")*")
                        .orElse(defaultSqlRoles))),
                role,
                environment
                        .matching("HD_MCP_USER", "a user's name", "\\P{Cc}+")
                        .orElse(System.getProperty("user.name")),
                environment
                        .matching("HD_MCP_WRITES", "1 or 0", "[01]")
                        .orElse("0")
                        .equals("1"),
                environment.text("HD_MCP_QUERIES_PATH").map(Path::of).orElse(null));
    }

    private static Auth auth(Environment environment) {
        String mode = environment
                .matching("HD_MCP_AUTH", "none, front-door, jwt or forward", "none|front-door|jwt|forward")
                .orElse("none");
        // A variable of another mode is an error, because the operator would wrongly believe that it protects the
        // service.
        VARIABLES_OF_MODE.forEach((owner, variables) -> variables.forEach(name -> {
            if (!owner.equals(mode) && environment.text(name).isPresent()) {
                throw new SetupException(name + " has no effect unless HD_MCP_AUTH is " + owner
                        + ". Change HD_MCP_AUTH, or unset " + name + ".");
            }
        }));
        return switch (mode) {
            case "front-door" ->
                new FrontDoor(
                        required(
                                "HD_MCP_TRUSTED_PROXIES",
                                name -> environment.read(
                                        name,
                                        "addresses or prefixes separated by commas, such as 10.0.5.0/24",
                                        AccessSettings::prefixes)),
                        environment
                                .matching("HD_MCP_USER_HEADER", "a header's name", "[\\w-]+")
                                .orElse(USER_HEADER),
                        environment
                                .matching("HD_MCP_GROUPS_HEADER", "a header's name", "[\\w-]+")
                                .orElse(GROUPS_HEADER));
            case "jwt" -> jwt(environment);
            case "forward" -> new ForwardKey();
            default -> new NoAuth();
        };
    }

    private static Jwt jwt(Environment environment) {
        return new Jwt(
                required("HD_MCP_JWKS_URL", environment::url),
                required("HD_MCP_JWT_ISSUER", environment::text),
                required("HD_MCP_JWT_AUDIENCE", environment::text),
                environment.text("HD_MCP_JWT_ROLES_CLAIM").orElse("roles"),
                environment
                        .matching(
                                "HD_MCP_JWT_SCOPES",
                                "OAuth scopes separated by spaces or commas, such as api://hd-mcp/query",
                                "(?!,)[ -~&&[^\"\\\\]]+")
                        .map(list -> List.of(list.split("[ ,]+")))
                        .orElse(List.of()));
    }

    private static Optional<List<Prefix>> prefixes(String list) {
        List<Optional<Prefix>> parsed =
                Environment.items(list).stream().map(Prefix::parse).toList();
        return parsed.contains(Optional.empty())
                ? Optional.empty()
                : Optional.of(parsed.stream().map(Optional::orElseThrow).toList());
    }

    private static <T> T required(String name, Function<String, Optional<T>> reader) {
        return reader.apply(name)
                .orElseThrow(() -> new SetupException(name + " is not set, and the chosen HD_MCP_AUTH mode needs it."));
    }
}
