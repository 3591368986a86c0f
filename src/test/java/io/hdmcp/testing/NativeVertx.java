package io.hdmcp.testing;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.junit5.VertxProvider;

/** Makes VertxExtension use the service's network transport, whose sockets behave differently from the JDK's. */
public final class NativeVertx implements VertxProvider {
    @Override
    public Vertx get() {
        return Vertx.vertx(new VertxOptions().setPreferNativeTransport(true));
    }
}
