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

/** Tells an owner that is slow to answer from one that has hung, whose kernel still keeps its connections up. One event loop owns it. */
final class ReplicaLivenessProbe {
    private static final long INTERVAL_MILLIS = 2000;
    private static final long TIMEOUT_MILLIS = 4000;

    private final Vertx vertx;
    private final HttpClientAgent http;
    /** One at a time for each owner, however many requests wait for it. */
    private final Map<URI, Future<Boolean>> probes = new HashMap<>();

    ReplicaLivenessProbe(Vertx vertx, HttpClientAgent http) {
        this.vertx = vertx;
        this.http = http;
    }

    /** Runs {@code onUnresponsive} if the owner falls silent before {@code answer} is complete. */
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

    /** One that refuses the connection is stopping, and will still finish what it has. */
    private Future<Boolean> isUnresponsive(URI owner) {
        return http.request(
                        new RequestOptions().setAbsoluteURI(owner + "/healthz").setIdleTimeout(TIMEOUT_MILLIS))
                .compose(request -> request.exceptionHandler(reset -> {}).send())
                .map(false)
                // A TLS handshake hangs too, before the request has begun.
                .timeout(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                .otherwise(cause -> cause instanceof TimeoutException || cause instanceof ConnectTimeoutException)
                .andThen(ended -> vertx.setTimer(INTERVAL_MILLIS, stale -> probes.remove(owner)));
    }
}
