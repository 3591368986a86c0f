package io.hdmcp.localhd.demo;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.RecordLayoutBuilder;
import io.hdmcp.model.address.NamedNetworks;
import io.hdmcp.model.address.Prefix;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The demo dataset: the last 24 hours of {@link TrafficGenerator}'s flows, up to the current second. */
public final class DemoFlows implements DatasetSnapshot {
    private static final int BATCH_SECONDS = 60;
    private static final long LISTED_SECONDS = Duration.ofDays(1).toSeconds();
    /** Batches are kept for longer than they are listed, so that the oldest listed batch can still be selected. */
    private static final long RETAINED_SECONDS =
            LISTED_SECONDS + Duration.ofHours(1).toSeconds();

    public static final NamedNetworks NETWORKS = networks();
    private static final Dataset FLOWS = schema();

    private final Clock clock;

    public DemoFlows(Clock clock) {
        this.clock = clock;
    }

    /** Names the subnets of {@link TrafficGenerator}, each of which has an IPv4 and an IPv6 prefix. */
    private static NamedNetworks networks() {
        Map<String, String> names = new HashMap<>(Map.of("10.0.0.0/16", "office", "2001:db8:10::/48", "office"));
        List<String> subnets = List.of("servers", "engineering", "finance", "sales");
        for (int subnet = 0; subnet < subnets.size(); subnet++) {
            names.put("10.0." + subnet + ".0/24", subnets.get(subnet));
            names.put("2001:db8:10:" + subnet + "::/64", subnets.get(subnet));
        }
        return new NamedNetworks(names.entrySet().stream()
                .collect(Collectors.toMap(name -> Prefix.parse(name.getKey()).orElseThrow(), Map.Entry::getValue)));
    }

    private static Dataset schema() {
        RecordLayoutBuilder layout = new RecordLayoutBuilder(0);
        Field time = layout.add("ts", FieldType.UINT16, 2, false, TimeUnit.MILLISECONDS, "When the flow began");
        layout.add("src", FieldType.IPV6, "Source address. Inside hosts are in 10.0.0.0/8 and 2001:db8:10::/48");
        layout.add("dst", FieldType.IPV6, "Destination address");
        layout.add("src_port", FieldType.UINT16, "Source port");
        layout.add("dst_port", FieldType.UINT16, "Destination port");
        layout.add("protocol", FieldType.UINT8, "IP protocol: 6 TCP, 17 UDP, 1 ICMP, 58 ICMPv6");
        layout.add("tcp_flags", FieldType.UINT8, "The TCP flags seen, added up: 1 FIN, 2 SYN, 4 RST, 8 PSH, 16 ACK");
        layout.add("packets", FieldType.UINT32, "Packets from src to dst");
        layout.add("bytes", FieldType.UINT32, "Bytes from src to dst");
        return layout.dataset(
                "flows", "Generated flows of a small office, one record for each direction", time, BATCH_SECONDS);
    }

    /** Writes one record. The fields must be in the same order as in {@link #schema}. */
    private static void writeRecord(ByteBuffer records, int secondInBatch, Flow flow) {
        records.putShort((short) (secondInBatch * 1000 + flow.millis()))
                .putLong(flow.src().low())
                .putLong(flow.src().high())
                .putLong(flow.dst().low())
                .putLong(flow.dst().high())
                .putShort((short) flow.srcPort())
                .putShort((short) flow.dstPort())
                .put((byte) flow.protocol())
                .put((byte) flow.tcpFlags())
                .putInt(flow.packets())
                .putInt((int) flow.bytes());
    }

    @Override
    public Dataset dataset() {
        return FLOWS;
    }

    @Override
    public Stream<Batch> batches(long from, long to) {
        long now = clock.instant().getEpochSecond();
        long first = Math.max(from, now - LISTED_SECONDS) / BATCH_SECONDS * BATCH_SECONDS;
        return LongStream.iterate(first, start -> start < Math.min(to, now), start -> start + BATCH_SECONDS)
                .mapToObj(start -> batch(start, now));
    }

    @Override
    public Optional<Batch> batchAt(long start) {
        long now = clock.instant().getEpochSecond();
        boolean exists = start % BATCH_SECONDS == 0 && start >= now - RETAINED_SECONDS && start < now;
        return exists ? Optional.of(batch(start, now)) : Optional.empty();
    }

    private static Batch batch(long start, long now) {
        return new Batch(
                start,
                LongStream.range(start, Math.min(start + BATCH_SECONDS, now))
                        .map(TrafficGenerator::count)
                        .sum());
    }

    @Override
    public void read(Batch batch, Sink sink) throws IOException {
        ByteBuffer records =
                ByteBuffer.allocate((int) batch.records() * FLOWS.recordBytes()).order(LITTLE_ENDIAN);
        for (int second = 0; records.hasRemaining(); second++) {
            for (Flow flow : TrafficGenerator.flows(batch.start() + second)) {
                writeRecord(records, second, flow);
            }
        }
        sink.accept(records.flip());
    }
}
