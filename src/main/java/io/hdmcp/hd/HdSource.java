package io.hdmcp.hd;

import static io.hdmcp.failure.Code.REFUSED;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.bus.Bus;
import io.hdmcp.config.ProxyConfig;
import io.hdmcp.config.Settings;
import io.hdmcp.failure.Check;
import io.hdmcp.failure.Failure;
import io.hdmcp.filter.Filter;
import io.hdmcp.hd.wire.FrameHeader;
import io.hdmcp.hd.wire.Transport;
import io.hdmcp.hd.wire.WireLimits;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Window;
import io.hdmcp.source.Catalog;
import io.hdmcp.source.Errand;
import io.hdmcp.source.Extent;
import io.hdmcp.source.Source;
import io.hdmcp.upstream.StoreClient;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.List;

/** An HD cluster as a source: its Proxy says what there is, and its Storage Nodes send it to the {@link Receiver}. */
public final class HdSource implements Source {
    private final Vertx vertx;
    private final Bus bus;
    private final ProxyConfig config;
    private final Settings.DataReturn dataReturn;
    private final StoreClient client;
    private final ProxyClient proxy;
    private final Transport transport;

    public HdSource(Vertx vertx, Bus bus, ProxyConfig config, Settings.DataReturn dataReturn) {
        this.vertx = vertx;
        this.bus = bus;
        this.config = config;
        this.dataReturn = dataReturn;
        this.transport = config.udpFrameBytes() == null ? Transport.TCP : Transport.UDP;
        this.client = new StoreClient(vertx, config);
        this.proxy = new ProxyClient(vertx, client);
    }

    @Override
    public Future<Catalog> catalog(Errand context) {
        return proxy.get(context, ProxyClient.SCHEMA_PATH).map(schema -> {
            if (!(schema.path("datasets") instanceof ArrayNode datasets)) {
                throw proxy.protocolViolation("a schema without a list of datasets");
            }
            return AddressColumns.apply(SchemaReader.read(datasets), config.addressColumns());
        });
    }

    @Override
    public Future<Extent> extent(Errand context, Dataset dataset) {
        return new BatchListing(proxy, context, dataset).summary();
    }

    @Override
    public Future<Selection> select(Errand context, Dataset dataset, Window window) {
        // The address is found for each fetch, as routes and interfaces change under a running service.
        return new BatchListing(proxy, context, dataset)
                .list(window)
                .compose(batches -> vertx.executeBlocking(() -> ReturnAddress.discover(config, dataReturn), false)
                        .map(host -> new BatchSelection(
                                new Selects.Route(vertx, bus, proxy, context, host, transport, frameBytes(dataset)),
                                dataset,
                                window,
                                batches,
                                Filter.ALL)));
    }

    /** At least one record must fit. */
    private int frameBytes(Dataset dataset) {
        int bytes = Math.max(
                FrameHeader.BYTES + WireLimits.largestRecordOf(dataset),
                requireNonNullElse(config.udpFrameBytes(), transport.maxFrameBytes));
        if (bytes > transport.maxFrameBytes) {
            throw new Failure(
                    REFUSED,
                    "A record of '" + dataset.name()
                            + "' may not fit in a datagram. Have the operator set return_transport: tcp for Proxy '"
                            + config.name() + "'.");
        }
        return bytes;
    }

    @Override
    public Future<List<Check>> diagnose(Errand context) {
        return client.diagnose(context, ProxyClient.SCHEMA_PATH);
    }

    @Override
    public void close() {
        client.close();
    }
}
