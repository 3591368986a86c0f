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

/** Shuts down a process's ports without losing any call that they have accepted. This class is thread-safe. */
public final class GracefulShutdown {
    /** How long to wait after closing the ports, for requests that are already on their way. */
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

    /** Registers a call that the shutdown must wait for, and returns that call. */
    public <T> Future<T> track(Future<T> call) {
        if (!call.isComplete()) {
            runningCalls.add(call);
            call.onComplete(ended -> runningCalls.remove(call));
        }
        return call;
    }

    /**
     * Remembers the listening socket of a connection, so that the shutdown can close that socket alone. Vert.x cannot
     * stop listening without also closing the connections whose request it has not read yet.
     */
    void registerServerChannel(HttpConnection connection) {
        serverChannels.add(
                ((ConnectionBase) connection).channelHandlerContext().channel().parent());
    }

    /**
     * Runs the shutdown, blocking, and returns whether every call ended in time. The readiness probe starts to fail
     * first. The ports stay open until {@code background} and the calls already running have ended, because a client
     * may still need to answer a question, cancel a call or ask for a query's status.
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

    /** Blocks until the running calls end or the timeout passes, so that cancelled calls can send their errors. */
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
