package io.hdmcp.server.http;

import io.netty.channel.Channel;
import io.vertx.core.Future;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.impl.ConnectionBase;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/** Brings a process's ports to rest without losing a call that they have taken. Any thread may use it. */
public final class GracefulShutdown {
    /** For a request that is on its way to a port that has just closed. */
    private static final Duration LAST_REQUEST_GRACE = Duration.ofMillis(300);

    private static final long CHECK_MILLIS = 20;

    private final Set<Future<?>> runningCalls = ConcurrentHashMap.newKeySet();
    private final Set<Channel> serverChannels = ConcurrentHashMap.newKeySet();
    private volatile boolean isDraining;

    private volatile boolean isStarting;

    /** While the first import runs, the ports answer but the process is not ready. */
    public void setStarting(boolean starting) {
        isStarting = starting;
    }

    /** The body of the reply to a readiness probe. */
    String readiness() {
        if (isDraining) {
            return "stopping";
        }
        return isStarting ? "importing" : "ok";
    }

    boolean isDraining() {
        return isDraining;
    }

    /** The stop will wait for it. */
    public <T> Future<T> track(Future<T> call) {
        if (!call.isComplete()) {
            runningCalls.add(call);
            call.onComplete(ended -> runningCalls.remove(call));
        }
        return call;
    }

    /** Vert.x cannot stop listening without also closing connections whose request it has yet to read. */
    void registerServerChannel(HttpConnection connection) {
        serverChannels.add(
                ((ConnectionBase) connection).channelHandlerContext().channel().parent());
    }

    /**
     * Blocks, and tells whether every call ended in time. Readiness drops first. The ports stay open for the calls that
     * were running and for {@code background}, as those may need an answer, a cancel or a request for their status.
     */
    public boolean run(Future<?> background, Duration timeout) throws InterruptedException {
        long deadlineNanos = System.nanoTime() + timeout.toNanos();
        isDraining = true;
        List<Future<?>> running = List.copyOf(runningCalls);
        boolean inTime =
                await(() -> background.isComplete() && running.stream().allMatch(Future::isComplete), deadlineNanos);
        serverChannels.forEach(channel -> channel.close().awaitUninterruptibly());
        Thread.sleep(LAST_REQUEST_GRACE.toMillis());
        return await(runningCalls::isEmpty, deadlineNanos) && inTime;
    }

    /** Blocks, for calls that have been cancelled to say so. */
    public void awaitCalls(Duration timeout) throws InterruptedException {
        await(runningCalls::isEmpty, System.nanoTime() + timeout.toNanos());
    }

    private static boolean await(BooleanSupplier condition, long deadlineNanos) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() > deadlineNanos) {
                return false;
            }
            Thread.sleep(CHECK_MILLIS);
        }
        return true;
    }
}
