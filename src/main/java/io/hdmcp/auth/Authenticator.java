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

/** Tells who made a request, in the way of one HD_MCP_AUTH. One listener's event loop owns it. */
public interface Authenticator {
    /** A {@link RequestRejectedException}, thrown or returned, rejects the request. */
    Future<Identity> identify(HttpServerRequest request);

    /** The WWW-Authenticate of a 401. */
    default Optional<String> challenge(HttpServerRequest request) {
        return Optional.empty();
    }

    /** What this request may be told without an identity, if it asks for that. */
    default Optional<ObjectNode> publicDocument(HttpServerRequest request) {
        return Optional.empty();
    }

    /** With no {@code expires}, it lasts as long as the request. */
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

    /** An identity is refused, so that it is neither dropped nor forged unnoticed. */
    private static Future<Identity> identifyAnonymous(HttpServerRequest request) {
        if (request.headers().contains(AccessSettings.USER_HEADER)
                || request.headers().contains(AccessSettings.GROUPS_HEADER)) {
            throw new RequestRejectedException(
                    403,
                    "The request brings identity headers, which HD_MCP_AUTH=none would ignore. Set HD_MCP_AUTH=front-door to believe them, or send the request without them.");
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
                    401, "The credential is not one bearer token. No other scheme, such as Basic, is accepted.");
        }
        return headers.get(0).substring("bearer".length()).strip();
    }

    /** Refuses names that a header could not carry unchanged, as two callers might then be one to the connector. */
    static Caller validatedCaller(String user, Set<String> groups) {
        boolean isValid = Stream.concat(Stream.of(user), groups.stream())
                .allMatch(name -> !name.isEmpty()
                        && name.equals(name.strip())
                        && name.codePoints().noneMatch(each -> Character.isISOControl(each) || each == 0xFFFD)
                        && UTF_8.newEncoder().canEncode(name));
        if (!isValid) {
            throw new RequestRejectedException(
                    401, "The user or a group is empty, is not UTF-8, or has control characters or blanks around it.");
        }
        return Caller.named(user, groups);
    }
}
