package io.hdmcp.connector.hd.receiver;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.connector.hd.wire.FrameHeader;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.socket.InternetProtocolFamily;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.internal.ContextInternal;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The UDP data-return port, which runs on the receiver's event loop. This class uses a Netty channel, because Vert.x's
 * socket truncates a datagram to its read buffer, ties that buffer's size to the kernel's, and reads only one datagram
 * per wake-up.
 */
final class UdpReceiver extends SimpleChannelInboundHandler<DatagramPacket> {
    private static final Logger LOG = LoggerFactory.getLogger(UdpReceiver.class);

    /** The receive buffer size to request. The kernel caps it at {@code net.core.rmem_max}. */
    private static final int SOCKET_BUFFER_BYTES = 8 << 20;

    /** The approximate buffer space that the kernel uses for each datagram, in addition to the datagram's bytes. */
    private static final int DATAGRAM_OVERHEAD_BYTES = 1024;

    private static final int MAX_WINDOW_FRAMES = 1024;
    private static final int READS_PER_WAKE_UP = 64;
    private static final long TICK_MILLIS = 10;
    private static final long LINGER_MILLIS = 2000;

    private final ContextInternal context;
    private final Runnable countDropped;
    private final DatagramChannel channel;
    private final Map<Integer, Select> selects = new HashMap<>();
    private final Set<UdpStream> openStreams = new LinkedHashSet<>();
    private final byte[] header = new byte[FrameHeader.BYTES];
    private int bufferBytes;
    private long tickTimer;

    private record Select(SelectTransfer transfer, Map<Integer, Node> nodes) {}

    private record Node(InetSocketAddress address, UdpStream stream) {}

    @SuppressWarnings("deprecation") // Vert.x still takes InternetProtocolFamily.
    UdpReceiver(Context context, InetAddress host, Runnable countDropped) {
        this.context = (ContextInternal) context;
        this.countDropped = countDropped;
        this.channel = this.context
                .owner()
                .transport()
                .datagramChannel(
                        host instanceof Inet4Address ? InternetProtocolFamily.IPv4 : InternetProtocolFamily.IPv6);
    }

    Future<UdpReceiver> listen(InetSocketAddress address) {
        Promise<UdpReceiver> bound = context.promise();
        var unused = new Bootstrap()
                .group(context.nettyEventLoop())
                .channelFactory((ChannelFactory<Channel>) () -> channel)
                .option(ChannelOption.SO_RCVBUF, SOCKET_BUFFER_BYTES)
                .option(
                        ChannelOption.RECVBUF_ALLOCATOR,
                        new FixedRecvByteBufAllocator(1 << 16).maxMessagesPerRead(READS_PER_WAKE_UP))
                .handler(this)
                .bind(address)
                .addListener(outcome -> {
                    if (outcome.isSuccess()) {
                        bufferBytes = channel.config().getReceiveBufferSize() / 2;
                        bound.complete(this);
                    } else {
                        bound.fail(outcome.cause());
                    }
                });
        return bound.future();
    }

    int port() {
        return channel.localAddress().getPort();
    }

    /**
     * Starts accepting a select's frames. After the select ends, its frames are still answered for a short time, in
     * case the last ACK or the cancel frame was lost.
     */
    void register(SelectTransfer transfer) {
        Select select = new Select(transfer, new HashMap<>());
        if (selects.isEmpty()) {
            tickTimer = context.setPeriodic(
                    TICK_MILLIS, timer -> openStreams.forEach(stream -> stream.tick(System.nanoTime())));
        }
        selects.put(transfer.queryId(), select);
        transfer.outcome().onComplete(ended -> {
            select.nodes().values().forEach(node -> openStreams.remove(node.stream()));
            context.setTimer(LINGER_MILLIS, timer -> {
                selects.remove(transfer.queryId());
                if (selects.isEmpty()) {
                    context.owner().cancelTimer(tickTimer);
                }
            });
        });
    }

    @Override
    protected void channelRead0(ChannelHandlerContext ignored, DatagramPacket packet) {
        ByteBuffer datagram = packet.content().nioBuffer();
        if (datagram.remaining() < FrameHeader.BYTES) {
            countDropped.run();
            return;
        }
        ByteBuffer payload = datagram.get(header).slice().order(LITTLE_ENDIAN);
        FrameHeader frame = FrameHeader.decode(header);
        Select select = selects.get(frame.queryId());
        // A frame with a bad CRC is treated as lost, so the node will resend it.
        if (select == null
                || !select.transfer().matchesIdAndToken(frame)
                || frame.payloadBytes() != payload.remaining()
                || !FrameHeader.crcMatches(header, payload)) {
            countDropped.run();
        } else {
            context.dispatch(() -> accept(select, frame, payload, packet.sender()));
        }
    }

    private void accept(Select select, FrameHeader frame, ByteBuffer payload, InetSocketAddress sender) {
        SelectTransfer transfer = select.transfer();
        Node node = select.nodes().get(frame.stream());
        if (transfer.outcome().isComplete()) {
            if (transfer.outcome().succeeded() && node != null) {
                node.stream().repeatAck(System.nanoTime());
            } else if (frame.kind() != FrameHeader.Kind.ERROR) {
                send(cancelFrame(frame), sender);
            }
            return;
        }
        try {
            if (FrameHeader.BYTES + payload.remaining() > transfer.frameBytes()) {
                throw FrameSequenceTracker.streamFailure(frame.stream(), "sent a frame longer than max_frame_bytes");
            }
            if (node != null && !node.address().equals(sender)) {
                throw FrameSequenceTracker.streamFailure(frame.stream(), "came from a second address");
            }
            (node != null ? node : openStream(select, frame, sender))
                    .stream().accept(frame, payload, System.nanoTime());
            transfer.recordActivity(frame.stream());
        } catch (RuntimeException broken) {
            transfer.fail(broken);
        }
    }

    private Node openStream(Select select, FrameHeader frame, InetSocketAddress sender) {
        int cost = select.transfer().frameBytes() + DATAGRAM_OVERHEAD_BYTES;
        UdpStream stream = new UdpStream(
                frame,
                select.transfer(),
                bytes -> send(bytes, sender),
                () -> Math.max(1, Math.min(MAX_WINDOW_FRAMES, bufferBytes / cost / Math.max(1, openStreams.size()))));
        Node node = new Node(sender, stream);
        select.nodes().put(frame.stream(), node);
        openStreams.add(stream);
        select.transfer().open(frame.stream(), sender.getAddress().getHostAddress(), stream);
        return node;
    }

    static byte[] cancelFrame(FrameHeader frame) {
        return frame.reply(FrameHeader.Kind.ERROR, 0, UTF_8.encode("cancelled"));
    }

    /** Sends a frame, or drops it if the channel is full. The protocol recovers from that as from any lost datagram. */
    private void send(byte[] frame, InetSocketAddress to) {
        if (channel.isWritable()) {
            var unused = channel.writeAndFlush(new DatagramPacket(Unpooled.wrappedBuffer(frame), to));
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ignored, Throwable cause) {
        LOG.debug("A datagram could not be read: {}", cause.toString());
    }

    void close() {
        var unused = channel.close();
    }
}
