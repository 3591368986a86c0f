package io.hdmcp.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.config.AccessSettings;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Identifies the caller of an HTTP request. Each value of HD_MCP_AUTH has its own implementation. An instance is used
 * only on the event loop of one listener.
 */
public interface Authenticator {
    /** Identifies the caller. To reject the request, throws or fails with a {@link RequestRejectedException}. */
    Future<Identity> identify(HttpServerRequest request);

    /** Returns the WWW-Authenticate header to send with a 401 response, if this scheme has one. */
    default Optional<String> challenge(HttpServerRequest request) {
        return Optional.empty();
    }

    /** Returns the document that the request asks for, if that document is served without authentication. */
    default Optional<ObjectNode> publicDocument(HttpServerRequest request) {
        return Optional.empty();
    }

    /** An authenticated caller. If {@code expires} is null, the identity is valid for as long as the request lasts. */
    record Identity(Caller caller, @Nullable Instant expires) {}

    static Authenticator of(Vertx vertx, AccessSettings settings) {
        AccessSettings.Auth auth = settings.auth();
        if (auth instanceof AccessSettings.Jwt jwt) {
            return new JwtAuthenticator(vertx, jwt, settings.publicUrl());
        }
        if (auth instanceof AccessSettings.FrontDoor frontDoor) {
            return new FrontDoorAuthenticator(frontDoor);
        }
        return auth instanceof AccessSettings.ForwardKey
                ? new ForwardedKeyAuthenticator()
                : Authenticator::identifyAnonymous;
    }

    /**
     * Accepts an anonymous request. A request with identity headers is rejected, so that an identity is never silently
     * dropped or forged.
     */
    private static Future<Identity> identifyAnonymous(HttpServerRequest request) {
        if (request.headers().contains(AccessSettings.USER_HEADER)
                || request.headers().contains(AccessSettings.GROUPS_HEADER)) {
            throw new RequestRejectedException(
                    403,
                    "The request has identity headers, which HD_MCP_AUTH=none would ignore. Set HD_MCP_AUTH=front-door to trust them, or send the request without them.");
        }
        return Future.succeededFuture(new Identity(Caller.ANONYMOUS, null));
    }

    static String bearerToken(HttpServerRequest request) {
        List<String> headers = request.headers().getAll(HttpHeaders.AUTHORIZATION);
        if (headers.isEmpty()) {
            throw new RequestRejectedException(
                    401, "The request has no credential. Send the header Authorization: Bearer, with your token.");
        }
        if (headers.size() > 1 || !headers.get(0).matches("(?i)bearer +[!-~]+")) {
            throw new RequestRejectedException(
                    401,
                    "The Authorization header must hold exactly one bearer token. No other scheme, such as Basic, is accepted.");
        }
        return headers.get(0).substring("bearer".length()).strip();
    }

    /**
     * Returns the named caller, and rejects any name that an HTTP header cannot carry unchanged. Otherwise two
     * different callers could look like the same caller to the connector.
     */
    static Caller validatedCaller(String user, Set<String> groups) {
        boolean isValid = Stream.concat(Stream.of(user), groups.stream())
                .allMatch(name -> !name.isEmpty()
                        && name.equals(name.strip())
                        && name.codePoints().noneMatch(each -> Character.isISOControl(each) || each == 0xFFFD)
                        && UTF_8.newEncoder().canEncode(name));
        if (!isValid) {
            throw new RequestRejectedException(
                    401,
                    "The user name or a group name is empty, is not UTF-8, has control characters, or has leading or trailing spaces.");
        }
        return Caller.named(user, groups);
    }
}
