package io.hdmcp.server.http;

import static java.util.Objects.requireNonNullElse;

import io.hdmcp.auth.ReplicaAuthHeader;
import io.hdmcp.auth.RequestRejectedException;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Reads a POST's body, in the same way on every port. */
public final class RequestBodies {
    public static final int MAX_BYTES = 1 << 20;
    private static final Pattern JSON_TYPE = Pattern.compile("(?i)application/json\\s*(;.*)?");

    private RequestBodies() {}

    /**
     * Reads the body and passes it to {@code handler}. The request fails with a {@link RequestRejectedException}, or
     * with whatever {@code handler} throws. The JSON content type is required because a web page cannot post that type
     * to another origin without a CORS preflight.
     */
    public static void read(RoutingContext context, Consumer<Buffer> handler) {
        HttpServerRequest request = context.request();
        if (!JSON_TYPE
                .matcher(requireNonNullElse(request.getHeader(HttpHeaders.CONTENT_TYPE), ""))
                .matches()) {
            throw new RequestRejectedException(
                    415, "The request's content type is not JSON. Send the header Content-Type: application/json.");
        }
        if (Long.parseLong(requireNonNullElse(request.getHeader(HttpHeaders.CONTENT_LENGTH), "0")) > MAX_BYTES) {
            throw tooLarge();
        }
        Buffer bytes = Buffer.buffer();
        request.handler(part -> {
            if (bytes.appendBuffer(part).length() > MAX_BYTES) {
                request.handler(null).endHandler(null);
                context.fail(tooLarge());
            }
        });
        request.endHandler(ended -> {
            try {
                ReplicaAuthHeader.checkBody(request, bytes);
                handler.accept(bytes);
            } catch (RuntimeException refused) {
                context.fail(refused);
            }
        });
    }

    private static RequestRejectedException tooLarge() {
        return new RequestRejectedException(413, "The message is larger than 1 MiB. Shorten the SQL.");
    }
}
