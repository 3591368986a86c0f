package io.hdmcp.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.config.AccessSettings;
import io.hdmcp.model.address.Address;
import io.vertx.core.Future;
import io.vertx.core.http.HttpServerRequest;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** HD_MCP_AUTH=front-door: a reverse proxy has signed the caller in, and names them in headers. */
record FrontDoorAuthenticator(AccessSettings.FrontDoor settings) implements Authenticator {
    @Override
    public Future<Identity> identify(HttpServerRequest request) {
        // The address comes from the socket, because a caller can forge any header. A link-local address ends in %zone.
        Optional<Address> peer =
                Address.parse(request.connection().remoteAddress().hostAddress().replaceFirst("%.*", ""));
        if (peer.isEmpty() || settings.trustedProxies().stream().noneMatch(prefix -> prefix.contains(peer.get()))) {
            throw new RequestRejectedException(
                    401,
                    "The request did not come through the front door, the reverse proxy in HD_MCP_TRUSTED_PROXIES. Use the reverse proxy's URL.");
        }
        List<String> users = request.headers().getAll(settings.userHeader());
        if (users.size() != 1 || users.get(0).isBlank()) {
            throw new RequestRejectedException(
                    401,
                    "The reverse proxy must name exactly one user in the header " + settings.userHeader()
                            + ". Sign in at the reverse proxy.");
        }
        Set<String> groups = request.headers().getAll(settings.groupsHeader()).stream()
                .flatMap(list -> Arrays.stream(text(list).split(",")))
                .map(String::strip)
                .filter(group -> !group.isEmpty())
                .collect(Collectors.toUnmodifiableSet());
        return Future.succeededFuture(new Identity(Authenticator.validatedCaller(text(users.get(0)), groups), null));
    }

    /** Decodes a header value as UTF-8. Vert.x delivers the value with one character for each byte. */
    private static String text(String header) {
        return new String(header.getBytes(ISO_8859_1), UTF_8);
    }
}
