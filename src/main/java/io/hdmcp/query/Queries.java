package io.hdmcp.query;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.bus.Bus;
import io.hdmcp.bus.Topic;
import io.hdmcp.failure.Cancellation;
import io.hdmcp.failure.Failure;
import io.vertx.core.Future;
import java.util.concurrent.atomic.AtomicLong;

/** The coordinator as the doors see it. Use it from any event loop; answers come back on the same one. */
public final class Queries {
    static final Topic<Numbered<Requests.Execute>, Answer> EXECUTE = new Topic<>("query.execute");
    static final Topic<Numbered<Requests.FollowUp>, Answer> FOLLOW_UP = new Topic<>("query.follow-up");
    static final Topic<Numbered<Requests.Describe>, ObjectNode> DESCRIBE = new Topic<>("query.describe");
    static final Topic<Numbered<Failure>, Void> CANCEL = new Topic<>("query.cancel");

    /** The number ties a cancel to its request. */
    record Numbered<T>(long number, T body) {}

    private final Bus bus;
    private final AtomicLong numbers = new AtomicLong();

    public Queries(Bus bus) {
        this.bus = bus;
    }

    public Future<Answer> execute(Requests.Execute request, Cancellation cancellation) {
        return submit(EXECUTE, request, cancellation);
    }

    public Future<Answer> followUp(Requests.FollowUp request, Cancellation cancellation) {
        return submit(FOLLOW_UP, request, cancellation);
    }

    public Future<ObjectNode> describe(Requests.Describe request, Cancellation cancellation) {
        return submit(DESCRIBE, request, cancellation);
    }

    private <Q, R> Future<R> submit(Topic<Numbered<Q>, R> topic, Q request, Cancellation cancellation) {
        long number = numbers.incrementAndGet();
        return cancellation.during(
                bus.request(topic, new Numbered<>(number, request)),
                why -> bus.request(CANCEL, new Numbered<>(number, why)));
    }
}
