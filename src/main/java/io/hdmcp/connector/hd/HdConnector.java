package io.hdmcp.connector.hd;

import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.Catalog;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.DatasetExtent;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.connector.hd.receiver.DataReturnReceiver;
import io.hdmcp.connector.hd.wire.FrameHeader;
import io.hdmcp.connector.hd.wire.Transport;
import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.connector.http.ConnectorHttpClient;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.runtime.TypedEventBus;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.List;

/**
 * The connector for an HD cluster. The cluster's Proxy lists datasets and batches, and its Storage Nodes send the
 * records to the {@link DataReturnReceiver}.
 */
public final class HdConnector implements Connector {
    private final Vertx vertx;
    private final TypedEventBus bus;
    private final ConnectorConfig config;
    private final Settings.DataReturn dataReturn;
    private final ConnectorHttpClient client;
    private final ProxyClient proxy;
    private final Transport transport;

    public HdConnector(Vertx vertx, TypedEventBus bus, ConnectorConfig config, Settings.DataReturn dataReturn) {
        this.vertx = vertx;
        this.bus = bus;
        this.config = config;
        this.dataReturn = dataReturn;
        this.transport = config.udpFrameBytes() == null ? Transport.TCP : Transport.UDP;
        this.client = new ConnectorHttpClient(vertx, config);
        this.proxy = new ProxyClient(vertx, client);
    }

    @Override
    public Future<Catalog> catalog(FetchContext context) {
        return proxy.get(context, ProxyClient.SCHEMA_PATH).map(schema -> {
            if (!(schema.path("datasets") instanceof ArrayNode datasets)) {
                throw proxy.protocolViolation("a schema without a list of datasets");
            }
            return AddressColumns.apply(SchemaReader.read(datasets), config.addressColumns());
        });
    }

    @Override
    public Future<DatasetExtent> extent(FetchContext context, Dataset dataset) {
        return new BatchListing(proxy, context, dataset).summary();
    }

    @Override
    public Future<Selection> select(FetchContext context, Dataset dataset, TimeWindow window) {
        if (window.includesEarlierRecordsOf(dataset)) {
            return Future.failedFuture(
                    new Failure(
                            REFUSED,
                            "HD finds records only by their start, so it cannot answer window_by: active. Pass window_by: start, with an earlier start_time."));
        }
        // The return address is looked up for each fetch, because routes and interfaces can change at any time.
        return new BatchListing(proxy, context, dataset)
                .list(window)
                .compose(batches -> vertx.executeBlocking(() -> ReturnAddress.discover(config, dataReturn), false)
                        .map(host -> new BatchSelection(
                                new SelectRunner.SelectRoute(
                                        vertx, bus, proxy, context, host, transport, frameBytes(dataset)),
                                dataset,
                                window,
                                batches,
                                Filter.ALL)));
    }

    /** Returns the frame size to request, which must be large enough for the dataset's largest record. */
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
    public Future<List<DoctorCheck>> diagnose(FetchContext context) {
        return client.diagnose(context, ProxyClient.SCHEMA_PATH);
    }

    @Override
    public void close() {
        client.close();
    }
}
