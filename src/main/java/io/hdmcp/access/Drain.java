package io.hdmcp.access;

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
public final class Drain {
    /** For a request that is on its way to a port that has just closed. */
    private static final Duration QUIET = Duration.ofMillis(300);

    private static final long CHECK_MILLIS = 20;

    private final Set<Future<?>> calls = ConcurrentHashMap.newKeySet();
    private final Set<Channel> listeners = ConcurrentHashMap.newKeySet();
    private volatile boolean hasBegun;

    boolean hasBegun() {
        return hasBegun;
    }

    /** The stop will wait for it. */
    public <T> Future<T> track(Future<T> call) {
        if (!call.isComplete()) {
            calls.add(call);
            call.onComplete(ended -> calls.remove(call));
        }
        return call;
    }

    /** Vert.x cannot stop listening without also closing connections whose request it has yet to read. */
    void note(HttpConnection connection) {
        listeners.add(
                ((ConnectionBase) connection).channelHandlerContext().channel().parent());
    }

    /**
     * Blocks, and tells whether every call ended in time. Readiness drops first. The ports stay open for the calls that
     * were running and for {@code background}, as those may need an answer, a cancel or a request for their status.
     */
    public boolean run(Future<?> background, Duration timeout) throws InterruptedException {
        long deadlineNanos = System.nanoTime() + timeout.toNanos();
        hasBegun = true;
        List<Future<?>> running = List.copyOf(calls);
        boolean inTime =
                await(() -> background.isComplete() && running.stream().allMatch(Future::isComplete), deadlineNanos);
        listeners.forEach(listener -> listener.close().awaitUninterruptibly());
        Thread.sleep(QUIET.toMillis());
        return await(calls::isEmpty, deadlineNanos) && inTime;
    }

    /** Blocks, for calls that have been cancelled to say so. */
    public void awaitCalls(Duration timeout) throws InterruptedException {
        await(calls::isEmpty, System.nanoTime() + timeout.toNanos());
    }

    private static boolean await(BooleanSupplier isOver, long deadlineNanos) throws InterruptedException {
        while (!isOver.getAsBoolean()) {
            if (System.nanoTime() > deadlineNanos) {
                return false;
            }
            Thread.sleep(CHECK_MILLIS);
        }
        return true;
    }
}
