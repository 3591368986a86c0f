package io.hdmcp.auth;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Caches a token issuer's public keys. The keys are fetched again when they are old, or when none of them verifies a
 * token. An instance is used only on one event loop.
 */
public final class JwksCache {
    private static final Logger LOG = LoggerFactory.getLogger(JwksCache.class);
    private static final int MAX_BYTES = 1 << 20;
    private static final int TIMEOUT_MILLIS = 5000;
    private static final long REFRESH_NANOS = Duration.ofMinutes(5).toNanos();
    /** How long the cached keys remain valid while the issuer cannot be reached. */
    private static final long MAX_STALE_NANOS = Duration.ofHours(1).toNanos();
    /** Fetches are rate-limited, because anyone can trigger one by sending a token with an unknown key. */
    private static final long NANOS_PER_FETCH = Duration.ofSeconds(10).toNanos();

    private static final int FETCHES_IN_A_BURST = 3;

    private final Vertx vertx;
    private final URI url;
    private final LongSupplier nanoTime;
    private @Nullable SigningKeys verifier;
    private long fetchedAt;
    private long rateLimitedUntil;
    private Future<?> fetch = Future.succeededFuture();

    JwksCache(Vertx vertx, URI url, LongSupplier nanoTime) {
        this.vertx = vertx;
        this.url = url;
        this.nanoTime = nanoTime;
        this.rateLimitedUntil = nanoTime.getAsLong();
    }

    /** Succeeds if one of the issuer's keys signed the token. */
    Future<?> verify(String token, String algorithm) {
        boolean fresh = verifier != null && nanoTime.getAsLong() - fetchedAt < REFRESH_NANOS;
        Supplier<Future<Void>> withNewKeys =
                () -> refetch().transform(fetched -> verifyWithCachedKeys(token, algorithm));
        return fresh ? verifyWithCachedKeys(token, algorithm).recover(unknown -> withNewKeys.get()) : withNewKeys.get();
    }

    private Future<Void> verifyWithCachedKeys(String token, String algorithm) {
        SigningKeys keys = verifier;
        if (keys == null || nanoTime.getAsLong() - fetchedAt > MAX_STALE_NANOS) {
            return Future.failedFuture(
                    new RequestRejectedException(
                            503,
                            "The issuer's keys cannot be fetched (HD_MCP_JWKS_URL), so no token can be checked. Try again later."));
        }
        // This runs off the event loop, because verifying an elliptic-curve signature takes a millisecond or more.
        return vertx.executeBlocking(() -> keys.haveSigned(token, algorithm), false)
                .otherwise(false)
                .compose(signed -> signed
                        ? Future.succeededFuture()
                        : Future.failedFuture(new RequestRejectedException(
                                401, "The token's signature does not match any of the issuer's keys.")));
    }

    private Future<?> refetch() {
        long now = nanoTime.getAsLong();
        if (fetch.isComplete() && rateLimitedUntil - now <= (FETCHES_IN_A_BURST - 1) * NANOS_PER_FETCH) {
            rateLimitedUntil = now + Math.max(0, rateLimitedUntil - now) + NANOS_PER_FETCH;
            fetch = vertx.executeBlocking(() -> new SigningKeys(vertx, download(url)), false)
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

    /** Downloads the key set and returns its public signing keys. Blocks. */
    public static List<JsonNode> download(URI url) throws IOException {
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
                    .toList();
        }
    }
}
