package io.hdmcp.connector.hd.receiver;

import static io.hdmcp.model.error.ErrorCode.CANCELLED;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;

import io.hdmcp.config.Settings;
import io.hdmcp.connector.hd.wire.FrameHeader;
import io.hdmcp.connector.hd.wire.Transport;
import io.hdmcp.model.RecordChunk;
import io.hdmcp.model.RecordSizes;
import io.hdmcp.model.error.Failure;
import io.hdmcp.runtime.Crypto;
import io.hdmcp.runtime.Metrics;
import io.hdmcp.runtime.Timers;
import io.hdmcp.runtime.Topic;
import io.hdmcp.runtime.TypedEventBus;
import io.micrometer.core.instrument.Counter;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetSocket;
import io.vertx.core.net.SocketAddress;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The verticle that receives the Storage Nodes' frames, and delivers each select's records in chunks. */
public final class DataReturnReceiver extends VerticleBase {
    /** Opens the TCP port on an address, if it is not open yet, and replies with the port number. */
    public static final Topic<InetAddress, Integer> LISTEN = new Topic<>("receiver.listen");

    /** Registers a select. Do this before sending the select, because its frames can arrive before its reply. */
    public static final Topic<ExpectedSelect, SelectHandle> REGISTER = new Topic<>("receiver.register");
    /** Replies when all of a select's records are loaded, or fails at the first error. */
    public static final Topic<SelectHandle, Void> AWAIT_COMPLETION = new Topic<>("receiver.await-completion");
    /** Sets the number of streams to expect, as announced in the Proxy's reply to the select. */
    public static final Topic<StreamCount, Void> SET_STREAM_COUNT = new Topic<>("receiver.set-stream-count");
    /** Replies when a select's first stream opens. */
    public static final Topic<SelectHandle, Void> AWAIT_FIRST_STREAM = new Topic<>("receiver.await-first-stream");
    /** Replies with a select's current stream statistics. */
    public static final Topic<SelectHandle, StreamStatistics.Report> REPORT = new Topic<>("receiver.report");
    /** Unregisters a select, and cancels its transfer if that is still running. Always send this last. */
    public static final Topic<SelectHandle, StreamStatistics.Report> UNREGISTER = new Topic<>("receiver.unregister");

    private static final Logger LOG = LoggerFactory.getLogger(DataReturnReceiver.class);
    private static final int MAX_CONNECTIONS = 8192;
    private static final long STALL_CHECK_MILLIS = 100;
    private static final long DROP_LOG_INTERVAL_MILLIS = 60_000;

    /**
     * A select whose frames the receiver should accept.
     *
     * @param chunks the topic to which chunks of records are sent; each reply confirms that a chunk is loaded
     */
    public record ExpectedSelect(
            InetAddress host,
            Transport transport,
            int frameBytes,
            RecordSizes sizes,
            Set<Long> batchStarts,
            Topic<RecordChunk, Void> chunks) {
        public String returnAddress(SelectHandle handle) {
            return host.getHostAddress() + " port " + handle.port() + " over " + transport;
        }
    }

    public record SelectHandle(int queryId, String token, int port) {}

    public record StreamCount(SelectHandle handle, int streams) {}

    private final TypedEventBus bus;
    private final Timers timers;
    private final Settings.DataReturn settings;
    private final Map<InetAddress, Future<NetServer>> servers = new HashMap<>();
    private final Map<InetAddress, Future<UdpReceiver>> udpReceivers = new HashMap<>();
    private final Map<Integer, SelectTransfer> transfers = new HashMap<>();

    /** Ids start at a random value, so that a restart does not reuse ids that a Proxy has recently seen. */
    private int nextQueryId = new SecureRandom().nextInt();

    private final Counter lostFrames;
    private final Counter resentFrames;
    private final Counter droppedFrames;
    private int connections;
    private long droppedSinceLastLog;

    public DataReturnReceiver(TypedEventBus bus, Timers timers, Settings.DataReturn settings, Metrics metrics) {
        this.lostFrames = metrics.framesLost();
        this.resentFrames = metrics.framesResent();
        this.droppedFrames = metrics.framesDropped();
        this.bus = bus;
        this.timers = timers;
        this.settings = settings;
    }

    @Override
    public Future<?> start() {
        bus.serve(LISTEN, this::listen);
        bus.serve(REGISTER, this::register);
        bus.serve(AWAIT_COMPLETION, handle -> transferOf(handle).outcome());
        bus.serveCommand(SET_STREAM_COUNT, reply -> transferOf(reply.handle()).setStreamCount(reply.streams()));
        bus.serve(AWAIT_FIRST_STREAM, handle -> transferOf(handle).started());
        bus.serve(REPORT, handle -> Future.succeededFuture(transferOf(handle).report()));
        bus.serve(UNREGISTER, handle -> Future.succeededFuture(unregister(handle)));
        timers.setPeriodic(
                STALL_CHECK_MILLIS,
                timer -> transfers.values().forEach(transfer -> transfer.checkStalls(settings.stallTimeout())));
        timers.setPeriodic(DROP_LOG_INTERVAL_MILLIS, timer -> logDropped());
        return Future.succeededFuture();
    }

    private Future<Integer> listen(InetAddress host) {
        // Failed attempts are retried, because a port that was in use may have become free.
        servers.values().removeIf(Future::failed);
        return servers.computeIfAbsent(
                        host,
                        address -> vertx.createNetServer()
                                .connectHandler(this::accept)
                                .listen(SocketAddress.inetSocketAddress(
                                        new InetSocketAddress(address, settings.port())))
                                .onSuccess(server -> LOG.info(
                                        "Data return on {} port {}", address.getHostAddress(), server.actualPort())))
                .map(NetServer::actualPort)
                .recover(cause -> cannotListen(host, cause));
    }

    private Future<UdpReceiver> listenUdp(InetAddress host) {
        udpReceivers.values().removeIf(Future::failed);
        return udpReceivers
                .computeIfAbsent(
                        host,
                        address -> new UdpReceiver(context, address, this::countDropped)
                                .listen(new InetSocketAddress(address, settings.port()))
                                .onSuccess(port -> LOG.info(
                                        "Data return on {} UDP port {}", address.getHostAddress(), port.port())))
                .recover(cause -> cannotListen(host, cause));
    }

    private <T> Future<T> cannotListen(InetAddress host, Throwable cause) {
        return Future.failedFuture(new Failure(
                UPSTREAM,
                "Cannot listen for records on %s port %d (%s). FERMIHDI_DATA_RETURN_HOST must be an address of this machine, and FERMIHDI_DATA_RETURN_PORT a free port."
                        .formatted(host.getHostAddress(), settings.port(), cause.getMessage())));
    }

    @Override
    public Future<?> stop() {
        udpReceivers.values().forEach(port -> port.onSuccess(UdpReceiver::close));
        return Future.succeededFuture();
    }

    private Future<SelectHandle> register(ExpectedSelect select) {
        if (select.transport() == Transport.TCP) {
            return listen(select.host()).map(port -> createTransfer(select, port));
        }
        return listenUdp(select.host()).map(port -> {
            SelectHandle handle = createTransfer(select, port.port());
            port.register(transferOf(handle));
            return handle;
        });
    }

    private SelectHandle createTransfer(ExpectedSelect select, int port) {
        SelectHandle handle = new SelectHandle(nextQueryId++, Crypto.randomHex(), port);
        transfers.put(
                handle.queryId(), new SelectTransfer(bus, timers::nanoTime, select, handle, lostFrames, resentFrames));
        return handle;
    }

    private SelectTransfer transferOf(SelectHandle handle) {
        return Optional.ofNullable(transfers.get(handle.queryId())).orElseThrow(DataReturnReceiver::abandonedFailure);
    }

    private StreamStatistics.Report unregister(SelectHandle handle) {
        SelectTransfer transfer = transferOf(handle);
        transfers.remove(handle.queryId());
        transfer.fail(abandonedFailure());
        return transfer.report();
    }

    private static Failure abandonedFailure() {
        return new Failure(CANCELLED, "The fetch was abandoned. Fetch again.");
    }

    private void accept(NetSocket socket) {
        if (connections >= MAX_CONNECTIONS) {
            countDropped();
            socket.close();
            return;
        }
        connections++;
        NodeConnection connection = new NodeConnection(socket, this::findTransfer, this::countDropped);
        // The timer fires a second after the stall timeout, so that a fetch that is waiting for this connection first
        // fails with its own error.
        long identifyTimer =
                timers.setTimer(settings.stallTimeout().toMillis() + 1000, timer -> connection.closeIfUnidentified());
        socket.closeHandler(closed -> {
            connections--;
            timers.cancelTimer(identifyTimer);
        });
        connection.start();
    }

    private Optional<SelectTransfer> findTransfer(FrameHeader frame) {
        return Optional.ofNullable(transfers.get(frame.queryId())).filter(transfer -> transfer.acceptsTcpFrame(frame));
    }

    private void countDropped() {
        droppedSinceLastLog++;
        droppedFrames.increment();
    }

    private void logDropped() {
        if (droppedSinceLastLog > 0) {
            LOG.warn(
                    "Dropped {} data-return connections or datagrams that were damaged or belonged to no running fetch",
                    droppedSinceLastLog);
            droppedSinceLastLog = 0;
        }
    }
}
