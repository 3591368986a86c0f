package io.hdmcp.auth;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.auth.JWTOptions;
import io.vertx.ext.auth.authentication.TokenCredentials;
import io.vertx.ext.auth.jwt.JWTAuth;
import io.vertx.ext.auth.jwt.JWTAuthOptions;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An issuer's public keys, fetched again as they age or when a token needs one that we lack. One event loop owns it. */
public final class JwksCache {
    private static final Logger LOG = LoggerFactory.getLogger(JwksCache.class);
    private static final int MAX_BYTES = 1 << 20;
    private static final int TIMEOUT_MILLIS = 5000;
    private static final long REFRESH_NANOS = Duration.ofMinutes(5).toNanos();
    /** How long the last keys serve while the issuer cannot be reached. */
    private static final long MAX_STALE_NANOS = Duration.ofHours(1).toNanos();
    /** Anyone can send a token with an unknown key, so fetches are rationed. */
    private static final long NANOS_PER_FETCH = Duration.ofSeconds(10).toNanos();

    private static final int FETCHES_IN_A_BURST = 3;

    private final Vertx vertx;
    private final URI url;
    private final LongSupplier nanoTime;
    private @Nullable JWTAuth verifier;
    private long fetchedAt;
    private long rateLimitedUntil;
    private Future<?> fetch = Future.succeededFuture();

    JwksCache(Vertx vertx, URI url, LongSupplier nanoTime) {
        this.vertx = vertx;
        this.url = url;
        this.nanoTime = nanoTime;
        this.rateLimitedUntil = nanoTime.getAsLong();
    }

    /** Succeeds if one of the keys signed it. */
    Future<?> verify(String token) {
        boolean fresh = verifier != null && nanoTime.getAsLong() - fetchedAt < REFRESH_NANOS;
        Supplier<Future<Void>> withNewKeys = () -> refetch().transform(fetched -> verifyWithCachedKeys(token));
        return fresh ? verifyWithCachedKeys(token).recover(unknown -> withNewKeys.get()) : withNewKeys.get();
    }

    private Future<Void> verifyWithCachedKeys(String token) {
        JWTAuth keys = verifier;
        if (keys == null || nanoTime.getAsLong() - fetchedAt > MAX_STALE_NANOS) {
            return Future.failedFuture(
                    new RequestRejectedException(
                            503,
                            "The issuer's keys cannot be fetched (HD_MCP_JWKS_URL), so no token can be checked. Try again later."));
        }
        // The library answers at once, but an elliptic-curve signature takes a millisecond or more.
        return vertx.executeBlocking(
                        () -> keys.authenticate(new TokenCredentials(token)).succeeded(), false)
                .otherwise(false)
                .compose(signed -> signed
                        ? Future.succeededFuture()
                        : Future.failedFuture(new RequestRejectedException(
                                401, "The token's signature is not that of any key of the issuer's.")));
    }

    private Future<?> refetch() {
        long now = nanoTime.getAsLong();
        if (fetch.isComplete() && rateLimitedUntil - now <= (FETCHES_IN_A_BURST - 1) * NANOS_PER_FETCH) {
            rateLimitedUntil = now + Math.max(0, rateLimitedUntil - now) + NANOS_PER_FETCH;
            fetch = vertx.executeBlocking(
                            () -> JWTAuth.create(
                                    vertx,
                                    new JWTAuthOptions()
                                            .setJwks(download(url))
                                            .setJWTOptions(new JWTOptions().setIgnoreExpiration(true))),
                            false)
                    .onFailure(cause ->
                            LOG.warn("Cannot fetch the keys at HD_MCP_JWKS_URL: {}", Failure.quote(cause.toString())))
                    .andThen(fetched -> {
                        if (fetched.succeeded()) {
                            verifier = fetched.result();
                            fetchedAt = nanoTime.getAsLong();
                        }
                    });
        }
        return fetch;
    }

    /** The public keys for signatures. Blocks. */
    public static List<JsonObject> download(URI url) throws IOException {
        URLConnection connection = url.toURL().openConnection();
        connection.setConnectTimeout(TIMEOUT_MILLIS);
        connection.setReadTimeout(TIMEOUT_MILLIS);
        try (InputStream in = connection.getInputStream()) {
            JsonNode keys = Json.parse(in.readNBytes(MAX_BYTES)).path("keys");
            if (!keys.isArray()) {
                throw new IOException("the reply has no list of keys");
            }
            return keys.valueStream()
                    .filter(key -> key.path("kty").asText().matches("RSA|EC|OKP")
                            && key.path("use").asText("sig").equals("sig"))
                    .flatMap(key ->
                            algorithmsOf(key).map(algorithm -> new JsonObject(key.toString()).put("alg", algorithm)))
                    .toList();
        }
    }

    /** A key need not name one, and the library would then assume the commonest. */
    private static Stream<String> algorithmsOf(JsonNode key) {
        if (key.has("alg")) {
            return Stream.of(key.get("alg").asText());
        }
        return switch (key.path("kty").asText()) {
            case "RSA" -> Stream.of("RS256", "RS384", "RS512", "PS256", "PS384", "PS512");
            case "EC" -> Stream.of(key.path("crv").asText().replace("P-", "ES").replace("521", "512"));
            default -> Stream.of("EdDSA");
        };
    }
}
