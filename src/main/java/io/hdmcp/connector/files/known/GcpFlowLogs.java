package io.hdmcp.connector.files.known;

import io.hdmcp.connector.flows.FlowColumns;
import io.hdmcp.connector.flows.FlowMapping;
import io.hdmcp.model.Lifetime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Google Cloud's VPC flow logs, as Cloud Logging exports them. It writes 64-bit numbers as strings. */
final class GcpFlowLogs extends KnownFormat {

    GcpFlowLogs() {
        super(
                "Google Cloud VPC flow logs",
                "Each row is one direction of a sampled flow. Traffic between two logged VMs appears twice, once for each jsonPayload_reporter.",
                """
                jsonpayload_start_time | TIME | The first packet in this aggregation interval.
                jsonpayload_end_time | TIME | The last packet in this aggregation interval.
                timestamp | TIME | When the entry was logged.
                jsonpayload_bytes_sent | INTEGER | Payload bytes from the source, without headers, estimated from samples.
                jsonpayload_packets_sent | INTEGER | Packets from the source, estimated from samples.
                jsonpayload_rtt_msec | INTEGER | TCP's round-trip time, in milliseconds.
                jsonpayload_reporter | | The side that logged it, such as SRC or DEST.
                jsonpayload_connection_src_ip jsonpayload_connection_dest_ip | ADDRESS |
                jsonpayload_connection_src_port jsonpayload_connection_dest_port | INTEGER |
                jsonpayload_connection_protocol | INTEGER | The IP protocol: 6 is TCP, 17 UDP and 1 ICMP.
                jsonpayload_src_location_asn jsonpayload_dest_location_asn | INTEGER | The AS number.
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(List.of("jsonpayload_connection_src_ip", "jsonpayload_start_time"));
    }

    @Override
    public Optional<Lifetime> lifetime(FlowColumns columns) {
        return columns.lifetime("jsonpayload_start_time", "jsonpayload_end_time", "");
    }

    @Override
    public Optional<FlowMapping> flows(FlowColumns columns) {
        String connection = "jsonpayload_connection_";
        return Optional.of(
                new FlowMapping(columns.protocol(connection + "protocol"))
                        .from(columns.address(connection + "src_ip"), columns.number(connection + "src_port"))
                        .to(columns.address(connection + "dest_ip"), columns.number(connection + "dest_port"))
                        .sent(
                                FlowColumns.ABSENT,
                                columns.count("jsonpayload_packets_sent"),
                                columns.count("jsonpayload_bytes_sent"))
                        .observedBy(columns.text("jsonpayload_reporter"))
                        .remark(
                                "Bytes are payload. The log does not give its secondary sampling rate, so totals are too low if that is under 100%."));
    }

    @Override
    public @Nullable String timeColumn(Map<String, String> sample) {
        return firstPresent(sample, "jsonpayload_start_time");
    }
}
