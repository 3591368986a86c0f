package io.hdmcp.server.metrics;

import io.hdmcp.runtime.Metrics;
import io.hdmcp.server.http.HttpEndpoint;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import java.util.List;

/**
 * The verticle that serves the metrics port. The port has no authentication and accepts a pod's address as the Host,
 * because that is how Prometheus scrapes it.
 */
public final class MetricsServer extends VerticleBase {
    private final HttpEndpoint endpoint;
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Metrics metrics = new Metrics(registry);
    private volatile int port;

    public MetricsServer(HttpEndpoint endpoint) {
        this.endpoint = endpoint;
        List.of(
                        new JvmMemoryMetrics(),
                        new JvmThreadMetrics(),
                        new ProcessorMetrics(),
                        new FileDescriptorMetrics(),
                        new UptimeMetrics())
                .forEach(jvm -> jvm.bindTo(registry));
    }

    @Override
    public Future<?> start() {
        Router router = Router.router(vertx);
        router.route().handler(endpoint.accessHandler());
        router.get("/metrics")
                .handler(context -> vertx.executeBlocking(() -> registry.scrape())
                        .onComplete(
                                text -> context.response()
                                        .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")
                                        .end(text),
                                context::fail));
        return endpoint.listen(vertx, router).onSuccess(server -> port = server.actualPort());
    }

    public Metrics metrics() {
        return metrics;
    }

    /** Returns the listening port, once the verticle has started. */
    public int port() {
        return port;
    }
}
