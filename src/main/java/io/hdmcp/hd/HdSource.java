package io.hdmcp.hd;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.bus.Bus;
import io.hdmcp.config.ProxyConfig;
import io.hdmcp.config.Settings;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Window;
import io.hdmcp.source.Catalog;
import io.hdmcp.source.Errand;
import io.hdmcp.source.Extent;
import io.hdmcp.source.Source;
import io.vertx.core.Future;
import io.vertx.core.Vertx;

/** An HD cluster as a source: its Proxy says what there is, and its Storage Nodes send it to the {@link Receiver}. */
public final class HdSource implements Source {
    private final Vertx vertx;
    private final Bus bus;
    private final ProxyConfig config;
    private final Settings.DataReturn dataReturn;
    private final ProxyClient proxy;

    public HdSource(Vertx vertx, Bus bus, ProxyConfig config, Settings.DataReturn dataReturn) {
        this.vertx = vertx;
        this.bus = bus;
        this.config = config;
        this.dataReturn = dataReturn;
        this.proxy = new ProxyClient(vertx, config);
    }

    @Override
    public Future<Catalog> catalog(Errand errand) {
        return proxy.get(errand, "/v1/hd/schema").map(schema -> {
            if (!(schema.path("datasets") instanceof ArrayNode datasets)) {
                throw proxy.nonsense("a schema without a list of datasets");
            }
            return SchemaReader.read(datasets);
        });
    }

    @Override
    public Future<Extent> extent(Errand errand, Dataset dataset) {
        return new BatchListing(proxy, errand, dataset).summary();
    }

    @Override
    public Future<Selection> select(Errand errand, Dataset dataset, Window window) {
        // The address is found for each fetch, as routes and interfaces change under a running service.
        return new BatchListing(proxy, errand, dataset)
                .list(window)
                .compose(batches -> vertx.executeBlocking(() -> ReturnAddress.discover(config, dataReturn), false)
                        .map(host -> new BatchSelection(vertx, bus, proxy, errand, host, dataset, window, batches)));
    }

    @Override
    public void close() {
        proxy.close();
    }
}
