package io.hdmcp.connector.files.known;

import io.hdmcp.connector.flows.FlowColumns;
import io.hdmcp.connector.flows.FlowMapping;
import io.hdmcp.model.Lifetime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** AWS VPC flow logs, as text or Parquet. */
final class AwsFlowLogs extends KnownFormat {

    AwsFlowLogs() {
        super(
                "AWS VPC flow logs",
                "Each row is one direction of a flow at one network interface, so traffic between two logged interfaces appears twice.",
                """
                start | TIME | The first packet in this aggregation interval.
                end | TIME | The last packet in this aggregation interval. Write this name in double quotes.
                account_id | MIXED |
                srcaddr dstaddr | ADDRESS | On the interface's own side, its private address. See pkt_srcaddr and pkt_dstaddr if the log has them.
                pkt_srcaddr pkt_dstaddr | ADDRESS | The address in the packets, also behind a NAT gateway.
                protocol | | The IP protocol: 6 is TCP, 17 UDP and 1 ICMP.
                action | | ACCEPT or REJECT, by a security group or network ACL.
                log_status | | OK. NODATA marks an interval with no traffic, and SKIPDATA one in which AWS lost records.
                tcp_flags | | A sum of 1 FIN, 2 SYN, 4 RST and 18 SYN-ACK.
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(List.of("srcaddr", "dstaddr", "start", "end"));
    }

    @Override
    public Optional<Lifetime> lifetime(FlowColumns columns) {
        return columns.lifetime("start", "end", "");
    }

    @Override
    public Optional<FlowMapping> flows(FlowColumns columns) {
        return Optional.of(new FlowMapping(columns.protocol("protocol"))
                .from(columns.address("pkt_srcaddr srcaddr"), columns.number("srcport"))
                .to(columns.address("pkt_dstaddr dstaddr"), columns.number("dstport"))
                .sent(columns.number("tcp_flags"), columns.count("packets"), columns.count("bytes"))
                .where(columns.address("srcaddr") + " IS NOT NULL")
                .observedBy(columns.text("interface_id"))
                .remark("Rejected flows are included. AWS logs ACK only in a SYN-ACK, and never PSH."));
    }

    @Override
    public @Nullable String timeColumn(Map<String, String> sample) {
        return firstPresent(sample, "start");
    }
}
