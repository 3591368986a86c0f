package io.hdmcp.server.http;

import io.hdmcp.model.error.Failure;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs refused HTTP requests. Anyone can send such a request, so only a few lines a second are written, and the other
 * refusals are only counted.
 */
public final class RefusalLog {
    private static final Logger LOG = LoggerFactory.getLogger(RefusalLog.class);
    private static final RefusalLog SHARED = new RefusalLog();
    private static final int LINES_PER_PERIOD = 20;
    private static final Duration PERIOD = Duration.ofSeconds(10);

    private long periodStartNanos;
    private long refusalsInPeriod;

    public static void record(HttpServerRequest request, int status, String reason) {
        // The query string is left out, because it can contain a session id.
        SHARED.record(
                System.nanoTime(),
                () -> "Refused %s from %s with %d: %s"
                        .formatted(
                                Failure.quote(request.method() + " " + request.path()),
                                request.remoteAddress().hostAddress(),
                                status,
                                Failure.quote(reason)));
    }

    synchronized void record(long nowNanos, Supplier<String> line) {
        if (refusalsInPeriod == 0 || nowNanos - periodStartNanos >= PERIOD.toNanos()) {
            if (refusalsInPeriod > LINES_PER_PERIOD) {
                LOG.info(
                        "{} more requests were refused after those that were last logged",
                        refusalsInPeriod - LINES_PER_PERIOD);
            }
            periodStartNanos = nowNanos;
            refusalsInPeriod = 0;
        }
        if (++refusalsInPeriod <= LINES_PER_PERIOD) {
            LOG.info("{}", line.get());
        }
    }
}
