package io.hdmcp.connector.hd;

import static io.hdmcp.model.error.ErrorCode.INCOMPLETE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.connector.RecordSink;
import io.hdmcp.connector.hd.BatchListing.Batch;
import io.hdmcp.connector.hd.receiver.DataReturnReceiver;
import io.hdmcp.connector.hd.wire.Transport;
import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.connector.records.RecordColumns;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.RecordChunk;
import io.hdmcp.model.RecordSizes;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Crypto;
import io.hdmcp.runtime.Topic;
import io.hdmcp.runtime.TypedEventBus;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.MessageConsumer;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Fetches the records of a list of batches, with as many consecutive selects as the list needs. */
final class SelectRunner {
    private static final int MAX_STREAMS = 1 << 16;

    /** How long to wait for the Proxy's reply after a stream fails, because the reply may ask for a retry. */
    private static final long REPLY_GRACE_MILLIS = 1000;

    /** What the selects of one fetch share: the Proxy, the query, and how the records are sent back. */
    record SelectRoute(
            Vertx vertx,
            TypedEventBus bus,
            ProxyClient proxy,
            FetchContext context,
            InetAddress returnHost,
            Transport transport,
            int frameBytes) {}

    private final SelectRoute route;
    private final TypedEventBus bus;
    private final ProxyClient proxy;
    private final FetchContext context;
    private final InetAddress returnHost;
    private final Transport transport;
    private final int frameBytes;
    private final Dataset dataset;
    private final TimeWindow window;
    private final List<Batch> batches;

    private final ArrayNode subQueries;

    /** The number of batches at the start of the list that are completely loaded. */
    private int loadedBatches;
    /** Whether the sink holds records of a select that has not succeeded. */
    private boolean sinkHasPartialSelect;

    private long receivedRecords;
    private int selectCount;

    SelectRunner(SelectRoute route, Dataset dataset, TimeWindow window, List<Batch> batches, ArrayNode subQueries) {
        this.route = route;
        this.bus = route.bus();
        this.proxy = route.proxy();
        this.context = route.context();
        this.returnHost = route.returnHost();
        this.dataset = dataset;
        this.window = window;
        this.batches = batches;
        this.subQueries = subQueries;
        this.transport = route.transport();
        this.frameBytes = route.frameBytes();
    }

    /** Transfers all the batches to the sink, and returns notes for the caller. */
    Future<List<String>> transfer(RecordSink sink) {
        return proxy.withRetries(context, () -> runRemaining(sink)).map(complete -> shortfallNotes());
    }

    /**
     * Returns a note if an unfiltered transfer had fewer records than were listed. A shortfall is not an error, because
     * the protocol makes the listed counts estimates. It is still suspicious, because batches should only grow.
     */
    private List<String> shortfallNotes() {
        long listed = batches.stream().mapToLong(Batch::records).sum();
        return receivedRecords >= listed || !subQueries.isEmpty()
                ? List.of()
                : List.of("The Proxy estimated " + listed + " records in these batches of '" + dataset.name()
                        + "', but its Storage Nodes reported " + receivedRecords
                        + " in total. If the estimate was right, records are missing.");
    }

    /**
     * Selects the batches that are not yet loaded. A sink cannot discard the records of just one select, so if a select
     * is retried after it delivered some records, the whole transfer restarts.
     */
    private Future<Void> runRemaining(RecordSink sink) {
        if (sinkHasPartialSelect) {
            sinkHasPartialSelect = false;
            loadedBatches = 0;
            receivedRecords = 0;
            return sink.discard().compose(emptied -> runRemaining(sink));
        }
        if (loadedBatches == batches.size()) {
            return Future.succeededFuture();
        }
        List<Batch> part = batches.subList(
                loadedBatches, Math.min(batches.size(), loadedBatches + WireLimits.MAX_BATCHES_PER_SELECT));
        return select(part, sink).compose(loaded -> {
            sinkHasPartialSelect = false;
            loadedBatches += part.size();
            return runRemaining(sink);
        });
    }

    private Future<Void> select(List<Batch> part, RecordSink sink) {
        Topic<RecordChunk, Void> chunks = new Topic<>("chunks." + Crypto.randomHex());
        MessageConsumer<RecordChunk> consumer = bus.serve(chunks, chunk -> {
            sinkHasPartialSelect = true;
            receivedRecords += chunk.count();
            return sink.accept(new RecordColumns(dataset, chunk));
        });
        Set<Long> starts = part.stream().map(Batch::start).collect(Collectors.toUnmodifiableSet());
        DataReturnReceiver.ExpectedSelect expected = new DataReturnReceiver.ExpectedSelect(
                returnHost, transport, frameBytes, RecordSizes.of(dataset), starts, chunks);
        return bus.request(DataReturnReceiver.REGISTER, expected)
                .compose(handle -> {
                    SelectMonitor monitor = new SelectMonitor(
                            route, dataset, ++selectCount, receivedRecords, handle, expected.returnAddress(handle));
                    return context.cancellation()
                            .race(sendAndReceive(part, handle, monitor))
                            .transform(monitor::finish);
                })
                .eventually(consumer::unregister);
    }

    /** Sends one select, and waits for its reply and its frames. They arrive in any order, and either can fail. */
    private Future<Void> sendAndReceive(
            List<Batch> part, DataReturnReceiver.SelectHandle handle, SelectMonitor monitor) {
        Future<Void> received = bus.request(DataReturnReceiver.AWAIT_COMPLETION, handle);
        Future<Void> replied = proxy.post(context, "/v1/hd/select", selectRequest(part, handle))
                .compose(reply -> bus.request(
                        DataReturnReceiver.SET_STREAM_COUNT,
                        new DataReturnReceiver.StreamCount(handle, streamCount(reply))));
        monitor.begin(replied);
        Promise<Void> outcome = Promise.promise();
        replied.compose(announced -> received).onSuccess(outcome::tryComplete).onFailure(cause -> {
            // Closing a failed stream can make the Proxy fail too, and the Proxy's error would hide the real cause.
            boolean streamBrokeFirst = received.failed() && !ProxyClient.isRetryable(cause);
            outcome.tryFail(streamBrokeFirst ? received.cause() : cause);
        });
        received.onFailure(cause -> {
            if (!replied.isComplete()) {
                context.timers().setTimer(REPLY_GRACE_MILLIS, late -> outcome.tryFail(cause));
            }
        });
        return outcome.future();
    }

    private ObjectNode selectRequest(List<Batch> part, DataReturnReceiver.SelectHandle handle) {
        ObjectNode request = Json.object()
                .put("query_id", Integer.toUnsignedLong(handle.queryId()))
                .put("dataset_id", dataset.id())
                .put("query_qos", context.qos())
                .put("full_scan_acknowledged", window.isFullScan())
                .put("return_port", handle.port())
                .put("return_transport", transport.wireName())
                .put("return_token", handle.token())
                .put("max_frame_bytes", frameBytes);
        request.set("batch_ids", Json.array(part.stream().map(Batch::id).toList()));
        request.set("sub_queries", subQueries);
        ArrayNode targets = request.putArray("target_dps");
        Address target = Address.of(returnHost);
        if (target.isIpv4()) {
            targets.add(target.ipv4Number());
        } else {
            request.put("return_host", target.toString());
        }
        return request;
    }

    private int streamCount(ProxyClient.Reply reply) {
        JsonNode missing = reply.body().path("missing_batches");
        if (!missing.isArray() && !Json.isAbsent(missing)) {
            throw proxy.protocolViolation("a missing_batches that is not a list");
        }
        if (reply.status() == 204 || !missing.isEmpty()) {
            throw new Failure(
                    INCOMPLETE,
                    (reply.status() == 204 ? "All" : missing.size()) + " of the batches selected from "
                            + Failure.quote(dataset.name())
                            + " have disappeared since they were listed, so the fetch was dropped. Try again, with a later start if the oldest records are expiring.");
        }
        // Records were listed, but with zero streams announced none of them can arrive.
        return (int) Json.wholeNumber(reply.body().path("streams"), 1, MAX_STREAMS)
                .orElseThrow(
                        () -> proxy.protocolViolation("a select reply whose stream count is not 1 to " + MAX_STREAMS));
    }
}
