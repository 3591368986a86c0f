package io.hdmcp.auth;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.runtime.Crypto;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Clock;
import java.time.Instant;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The header in which one replica passes a caller's identity to another. Each header is signed for one request to one
 * process, and is accepted only once. This class is thread-safe.
 */
public final class ReplicaAuthHeader {
    public static final String HEADER = "Hd-Mcp-Hop";
    private static final String SESSION_HEADER = "Mcp-Session-Id";

    /** How far two replicas' clocks may differ. */
    private static final long MAX_CLOCK_SKEW_MILLIS = 30_000;

    private static final int MAX_NONCES = 500_000;

    private final HmacSigner signer;
    private final Clock clock;
    private final String instanceId = Crypto.randomHex().substring(0, 12);
    /**
     * The nonces already seen, in order of arrival, each with the time at which its header becomes too old to accept.
     */
    private final Map<Long, Long> nonceExpiries = new LinkedHashMap<>();

    /** The request that a header is signed for. {@code session} is its Mcp-Session-Id. */
    public record Request(
            HttpMethod method, String uri, @Nullable String session, Buffer body) {}

    public ReplicaAuthHeader(HmacSigner signer, Clock clock) {
        this.signer = signer;
        this.clock = clock;
    }

    /**
     * Returns this process's random id, in hex. A later process at the same address has a different id, so a header
     * cannot be replayed to it even though it does not know the nonces seen here.
     */
    public String instanceId() {
        return instanceId;
    }

    /**
     * Returns the header's value. The value holds only a fingerprint of a forwarded key, so the key itself must be sent
     * in the Authorization header.
     */
    public String sign(String targetInstanceId, Caller caller, @Nullable Instant expires, Request request) {
        ObjectNode claims = caller.identityJson()
                .put("session", caller.session())
                .put("url", caller.endpointUrl())
                .put("expires", expires == null ? null : expires.toEpochMilli())
                .put("at", clock.millis())
                .put("nonce", HexFormat.fromHexDigitsToLong(Crypto.randomHex(), 0, 16))
                .put("body", digest(request.body()));
        String payload = Base64.getUrlEncoder().withoutPadding().encodeToString(Json.bytes(claims));
        return payload + "."
                + signer.sign(
                        signedContent(targetInstanceId, payload, request.method(), request.uri(), request.session()));
    }

    private static byte[] signedContent(
            String instanceId, String payload, HttpMethod method, String uri, @Nullable String session) {
        return Json.bytes(Json.array()
                .add("hop")
                .add(instanceId)
                .add(payload)
                .add(method.name())
                .add(uri)
                .add(session));
    }

    public Authenticator.Identity verify(HttpServerRequest request) {
        String[] parts = request.getHeader(HEADER).split("\\.", 2);
        if (parts.length != 2
                || !signer.isValidSignature(
                        signedContent(
                                instanceId,
                                parts[0],
                                request.method(),
                                request.uri(),
                                request.getHeader(SESSION_HEADER)),
                        parts[1])) {
            throw rejection("was not signed for this request to this replica");
        }
        JsonNode claims = claims(request);
        recordNonce(claims.path("nonce").asLong(), claims.path("at").asLong());
        ForwardedKey key = claims.hasNonNull("key") ? new ForwardedKey(Authenticator.bearerToken(request)) : null;
        if (key != null && !key.toString().equals(claims.path("key").asText())) {
            throw rejection("was signed for a different key");
        }
        Caller caller = new Caller(
                claims.path("user").textValue(),
                claims.path("groups").valueStream().map(JsonNode::asText).collect(Collectors.toUnmodifiableSet()),
                key,
                claims.path("endpoint").textValue(),
                claims.path("session").textValue(),
                claims.path("url").textValue(),
                null);
        return new Authenticator.Identity(
                caller,
                claims.hasNonNull("expires")
                        ? Instant.ofEpochMilli(claims.path("expires").asLong())
                        : null);
    }

    private synchronized void recordNonce(long nonce, long atMillis) {
        long now = clock.millis();
        if (Math.abs(now - atMillis) > MAX_CLOCK_SKEW_MILLIS) {
            throw rejection("is over 30 s old, or the replicas' clocks differ by that much");
        }
        for (Iterator<Long> oldest = nonceExpiries.values().iterator(); oldest.hasNext() && oldest.next() < now; ) {
            oldest.remove();
        }
        if (nonceExpiries.size() >= MAX_NONCES) {
            throw new RequestRejectedException(
                    503, "Too many requests are being forwarded to this replica. Try again shortly.");
        }
        if (nonceExpiries.putIfAbsent(nonce, atMillis + MAX_CLOCK_SKEW_MILLIS) != null) {
            throw rejection("has been used before");
        }
    }

    /** Rejects a forwarded request whose body is not the signed one. The header must already have been verified. */
    public static void checkBody(HttpServerRequest request, Buffer body) {
        if (isPresent(request) && !claims(request).path("body").asText().equals(digest(body))) {
            throw rejection("was signed for a different request body");
        }
    }

    public static boolean isPresent(HttpServerRequest request) {
        return request.headers().contains(HEADER);
    }

    private static JsonNode claims(HttpServerRequest request) {
        try {
            return Json.parse(
                    Base64.getUrlDecoder().decode(request.getHeader(HEADER).split("\\.", 2)[0]));
        } catch (IOException signedByUs) {
            throw new UncheckedIOException(signedByUs);
        }
    }

    private static String digest(Buffer body) {
        return HexFormat.of().formatHex(Crypto.sha256(body.getBytes()));
    }

    public static RequestRejectedException rejection(String reason) {
        return new RequestRejectedException(
                403, "The " + HEADER + " header " + reason + ". Only replicas may send this header.");
    }
}
