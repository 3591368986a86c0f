package io.hdmcp.auth;

import io.vertx.core.Future;
import io.vertx.core.http.HttpServerRequest;
import java.util.Optional;
import java.util.Set;

/** HD_MCP_AUTH=forward: the caller is whoever holds the key. The connector then checks the key. */
final class ForwardedKeyAuthenticator implements Authenticator {
    @Override
    public Future<Identity> identify(HttpServerRequest request) {
        return Future.succeededFuture(new Identity(
                new Caller(
                        null, Set.of(), new ForwardedKey(Authenticator.bearerToken(request)), null, null, null, null),
                null));
    }

    @Override
    public Optional<String> challenge(HttpServerRequest request) {
        return Optional.of("Bearer");
    }
}
