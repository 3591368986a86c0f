package io.hdmcp.connector.files.known;

import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.connector.flows.FlowColumns;
import io.hdmcp.connector.flows.FlowMapping;
import io.hdmcp.model.Lifetime;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The JSON of pmacct's print plugin. */
final class Pmacct extends KnownFormat {

    Pmacct() {
        super("pmacct's flows", "Each row is the total for the columns that pmacct was told to aggregate by.", """
                timestamp_start | TIME | The flow's first packet.
                timestamp_end | TIME | The flow's last packet, if the exporter gave it.
                timestamp_arrival | TIME | When the collector received it.
                stamp_inserted | TIME | The start of the time bin.
                stamp_updated | TIME | When the row was last updated.
                ip_src ip_dst | ADDRESS |
                bytes | | IP bytes. Sampling is applied only if pmacct is set to renormalize.
                peer_ip_src | | The exporter's address.
                iface_in iface_out | | The SNMP index of the input and of the output interface.
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(List.of("ip_src", "bytes"))
                && (columns.contains("packets") || columns.contains("timestamp_start"));
    }

    @Override
    public Optional<Lifetime> lifetime(FlowColumns columns) {
        return columns.lifetime("timestamp_start", "timestamp_end", "");
    }

    /**
     * The counts are never scaled twice, because pmacct prints the sampling rate as 1 or 0 if it has applied the rate
     * itself.
     */
    @Override
    public Optional<FlowMapping> flows(FlowColumns columns) {
        return Optional.of(new FlowMapping(columns.protocol("ip_proto"))
                .from(columns.address("ip_src"), columns.number("port_src"))
                .to(columns.address("ip_dst"), columns.number("port_dst"))
                .sent(columns.number("tcp_flags"), columns.count("packets"), columns.count("bytes"))
                .sampledAt(columns.count("sampling_rate"))
                .warnOfDuplicateExporters());
    }

    @Override
    public void correct(RecordBuffer record) {
        clearIfZeroTime(record, "timestamp_end");
    }
}
