package io.hdmcp.auth;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.config.AccessSettings;
import io.hdmcp.model.IsoTimes;
import io.hdmcp.model.Json;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.net.URI;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** HD_MCP_AUTH=jwt: the caller is the subject of an access token that the issuer signed for this service. */
final class JwtAuthenticator implements Authenticator {
    private static final String METADATA_PATH = "/.well-known/oauth-protected-resource";
    private static final Pattern SIGNED_JWT = Pattern.compile("([\\w-]+)\\.([\\w-]+)\\.[\\w-]*");
    private static final Pattern PUBLIC_KEY_ALGORITHM = Pattern.compile("[RPE]S(256|384|512)|EdDSA|Ed25519|Ed448");
    private static final Pattern ACCESS_TOKEN_TYPE =
            Pattern.compile("(?i)|(application/)?(jwt|at\\+jwt)|bearer|access");
    /** The leeway on a token's "nbf" claim, in case the issuer's clock is ahead. The expiry has no leeway. */
    private static final long LEEWAY_SECONDS = 60;

    private final AccessSettings.Jwt settings;
    private final @Nullable URI publicUrl;
    private final JwksCache keys;

    JwtAuthenticator(Vertx vertx, AccessSettings.Jwt settings, @Nullable URI publicUrl) {
        this.publicUrl = publicUrl;
        this.settings = settings;
        this.keys = new JwksCache(vertx, settings.keysUrl(), System::nanoTime);
    }

    /** Checks the claims itself, because the JWT library accepts a token that has no audience or no expiry. */
    @Override
    public Future<Identity> identify(HttpServerRequest request) {
        String token = Authenticator.bearerToken(request);
        Matcher parts = SIGNED_JWT.matcher(token);
        require(parts.matches(), "is not a signed JWT. API keys and opaque or encrypted tokens are not accepted");
        JsonNode header = decode(parts.group(1));
        JsonNode claims = decode(parts.group(2));
        require(
                PUBLIC_KEY_ALGORITHM.matcher(header.path("alg").asText()).matches() && !header.has("crit"),
                "has an algorithm that is not accepted, such as none or HS256. It must be signed with a public-key algorithm, such as RS256");
        // The library would accept an unsigned token if it had no usable key.
        require(!token.endsWith("."), "has no signature");
        return keys.verify(token, header.path("alg").asText()).map(signed -> {
            require(
                    Stream.of(header.path("typ"), claims.path("typ"), claims.path("token_use"))
                            .allMatch(type ->
                                    ACCESS_TOKEN_TYPE.matcher(type.asText("")).matches()),
                    "is an ID, refresh or other token, and not a user's or service account's access token");
            require(
                    settings.issuer().equals(claims.path("iss").textValue()),
                    "is from an issuer other than HD_MCP_JWT_ISSUER");
            require(
                    stringsOf(claims.path("aud")).contains(settings.audience()),
                    "is for an audience other than HD_MCP_JWT_AUDIENCE");
            require(claims.path("sub").isTextual(), "has no subject, so it names neither a user nor a service account");
            return new Identity(
                    Authenticator.validatedCaller(claims.path("sub").asText(), roles(claims)), expiry(claims));
        });
    }

    private static Instant expiry(JsonNode claims) {
        require(claims.path("exp").isNumber(), "has no expiry");
        long now = Instant.now().getEpochSecond();
        long expiry = (long) Math.min(claims.path("exp").doubleValue(), IsoTimes.MAX_SECONDS);
        require(now < expiry, "has expired. Get a new one");
        require(claims.path("nbf").asDouble() <= now + LEEWAY_SECONDS, "is not valid yet");
        return Instant.ofEpochSecond(expiry);
    }

    /** Returns the roles in the configured claim, which may be nested, as in realm_access.roles. */
    private Set<String> roles(JsonNode claims) {
        String name = settings.rolesClaim();
        return Set.copyOf(stringsOf(claims.has(name) ? claims.get(name) : claims.at("/" + name.replace('.', '/'))));
    }

    private static List<String> stringsOf(JsonNode claim) {
        return (claim.isArray() ? claim.valueStream() : Stream.of(claim))
                .filter(JsonNode::isTextual)
                .map(JsonNode::asText)
                .filter(text -> !text.isEmpty())
                .toList();
    }

    private static JsonNode decode(String part) {
        try {
            return Json.parse(Base64.getUrlDecoder().decode(part));
        } catch (IOException | IllegalArgumentException malformed) {
            throw new RequestRejectedException(401, "The token is not a well-formed JWT.");
        }
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw new RequestRejectedException(401, "The token " + problem + ".");
        }
    }

    @Override
    public Optional<String> challenge(HttpServerRequest request) {
        URI resource = resource(request, request.path().matches("/mcp(/[\\w.-]+)?") ? request.path() : "");
        String metadata = resource.getScheme() + "://" + resource.getRawAuthority() + METADATA_PATH
                + resource.getRawPath().replaceFirst("/$", "");
        String error = request.headers().contains(HttpHeaders.AUTHORIZATION) ? ", error=\"invalid_token\"" : "";
        String scope = settings.scopes().isEmpty() ? "" : ", scope=\"" + String.join(" ", settings.scopes()) + "\"";
        return Optional.of("Bearer resource_metadata=\"" + metadata + "\"" + scope + error);
    }

    /** Returns the protected resource metadata (RFC 9728), from which an OAuth client learns the issuer. */
    @Override
    public Optional<ObjectNode> publicDocument(HttpServerRequest request) {
        if (!request.method().equals(HttpMethod.GET)
                || !request.path().matches(Pattern.quote(METADATA_PATH) + "(/[\\w./-]*)?")) {
            return Optional.empty();
        }
        ObjectNode metadata = Json.object()
                .put(
                        "resource",
                        resource(request, request.path().substring(METADATA_PATH.length()))
                                .toString());
        metadata.putArray("authorization_servers").add(settings.issuer());
        metadata.putArray("bearer_methods_supported").add("header");
        // MCP says to leave offline_access out of the metadata, because this resource does not require a refresh token.
        settings.scopes().stream()
                .filter(scope -> !scope.equals("offline_access"))
                .forEach(scope -> metadata.withArrayProperty("scopes_supported").add(scope));
        return Optional.of(metadata);
    }

    private URI resource(HttpServerRequest request, String path) {
        String host = String.valueOf(request.authority());
        return publicUrl != null
                ? publicUrl
                : URI.create(request.scheme() + "://"
                        + (host.matches("([\\w.-]+|\\[[\\p{XDigit}:]+])(:\\d+)?") ? host : "localhost") + path);
    }
}
