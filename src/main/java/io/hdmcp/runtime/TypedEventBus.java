package io.hdmcp.runtime;

import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.MessageCodec;
import io.vertx.core.eventbus.MessageConsumer;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Typed requests between verticles. Values and failures are passed by reference, whereas Vert.x would copy values and
 * reduce failures to text. There is no flow control, so each sender must limit its unanswered requests.
 */
public final class TypedEventBus {
    private static final String CODEC = "by-reference";

    // The bus timeout is effectively disabled, because it would fail a request without stopping the work. Each piece of
    // work has its own deadline, which does stop it.
    private final DeliveryOptions delivery = new DeliveryOptions()
            .setCodecName(CODEC)
            .setLocalOnly(true)
            .setSendTimeout(Duration.ofDays(30).toMillis());
    private final Vertx vertx;

    /** Create exactly one for each Vert.x instance, because the constructor registers a codec. */
    public TypedEventBus(Vertx vertx) {
        this.vertx = vertx;
        vertx.eventBus().registerCodec(new ByReferenceCodec());
    }

    /** The answer arrives on the caller's event loop. */
    public <Q, R> Future<R> request(Topic<Q, R> topic, Q request) {
        return vertx.eventBus()
                .<AsyncResult<R>>request(topic.address(), request, delivery)
                .compose(reply -> reply.body().succeeded()
                        ? Future.succeededFuture(reply.body().result())
                        : Future.failedFuture(reply.body().cause()));
    }

    /** Answers requests on the caller's event loop, until the consumer is unregistered or its verticle ends. */
    public <Q, R> MessageConsumer<Q> serve(Topic<Q, R> topic, Function<Q, Future<R>> handler) {
        return vertx.eventBus()
                .localConsumer(
                        topic.address(),
                        message -> Future.succeededFuture(message.body())
                                .compose(handler)
                                .onComplete(outcome -> message.reply(outcome, delivery)));
    }

    /** Like {@link #serve}, for a command whose answer only says that it was carried out. */
    public <Q> MessageConsumer<Q> serveCommand(Topic<Q, Void> topic, Consumer<Q> handler) {
        return serve(topic, command -> {
            handler.accept(command);
            return Future.succeededFuture();
        });
    }

    private static final class ByReferenceCodec implements MessageCodec<Object, Object> {
        @Override
        public Object transform(Object value) {
            return value;
        }

        @Override
        public void encodeToWire(Buffer buffer, Object value) {
            throw new UnsupportedOperationException("The bus is not clustered");
        }

        @Override
        public Object decodeFromWire(int position, Buffer buffer) {
            throw new UnsupportedOperationException("The bus is not clustered");
        }

        @Override
        public String name() {
            return CODEC;
        }

        @Override
        public byte systemCodecID() {
            return -1;
        }
    }
}
