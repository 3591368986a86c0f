package io.hdmcp.query;

import io.hdmcp.failure.Cancellation;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Supplier;

/** Lets a few jobs run at once, and the rest wait in order. Admission bounds the queue. One event loop owns it. */
final class Turns {
    private final Set<Promise<Void>> waiting = new LinkedHashSet<>();
    private int free;

    Turns(int atOnce) {
        this.free = atOnce;
    }

    <T> Future<T> take(Cancellation cancellation, Supplier<Future<T>> job) {
        Promise<Void> turn = Promise.promise();
        if (free > 0) {
            free--;
            turn.complete();
        } else {
            waiting.add(turn);
        }
        return cancellation
                .during(turn.future(), why -> {
                    if (waiting.remove(turn)) {
                        turn.fail(why);
                    }
                })
                .compose(granted ->
                        Future.succeededFuture().compose(now -> job.get()).andThen(ended -> passOn()));
    }

    private void passOn() {
        Iterator<Promise<Void>> queue = waiting.iterator();
        if (queue.hasNext()) {
            Promise<Void> next = queue.next();
            queue.remove();
            next.complete();
        } else {
            free++;
        }
    }
}
