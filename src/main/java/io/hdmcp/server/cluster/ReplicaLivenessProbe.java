package io.hdmcp.server.cluster;

import io.netty.channel.ConnectTimeoutException;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.RequestOptions;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Distinguishes a slow replica from a hung one by probing its health endpoint. TCP cannot tell them apart, because the
 * kernel keeps a hung process's connections open. An instance is used only on one event loop.
 */
final class ReplicaLivenessProbe {
    private static final long INTERVAL_MILLIS = 2000;
    private static final long TIMEOUT_MILLIS = 4000;

    private final Vertx vertx;
    private final HttpClientAgent http;
    /** The latest probe of each replica, which all the requests that are waiting for that replica share. */
    private final Map<URI, Future<Boolean>> probes = new HashMap<>();

    ReplicaLivenessProbe(Vertx vertx, HttpClientAgent http) {
        this.vertx = vertx;
        this.http = http;
    }

    /** Runs {@code onUnresponsive} if the replica stops answering probes before {@code answer} completes. */
    void watch(URI owner, Future<?> answer, Runnable onUnresponsive) {
        long timer = vertx.setPeriodic(
                INTERVAL_MILLIS,
                tick -> probes.computeIfAbsent(owner, this::isUnresponsive).onSuccess(unresponsive -> {
                    if (unresponsive && !answer.isComplete()) {
                        onUnresponsive.run();
                    }
                }));
        answer.onComplete(ended -> vertx.cancelTimer(timer));
    }

    /**
     * Probes a replica. Only a timeout counts as unresponsive, because a replica that refuses the connection is
     * shutting down and will still finish its running requests.
     */
    private Future<Boolean> isUnresponsive(URI owner) {
        return http.request(
                        new RequestOptions().setAbsoluteURI(owner + "/healthz").setIdleTimeout(TIMEOUT_MILLIS))
                .compose(request -> request.exceptionHandler(reset -> {}).send())
                .map(false)
                // The idle timeout does not cover a TLS handshake, which can hang before the request begins.
                .timeout(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                .otherwise(cause -> cause instanceof TimeoutException || cause instanceof ConnectTimeoutException)
                .andThen(ended -> vertx.setTimer(INTERVAL_MILLIS, stale -> probes.remove(owner)));
    }
}
