package io.hdmcp.connector.files.known;

import io.hdmcp.connector.flows.FlowColumns;
import io.hdmcp.connector.flows.FlowMapping;
import io.hdmcp.model.Lifetime;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Suricata's eve.json. */
final class Suricata extends KnownFormat {

    Suricata() {
        super(
                "Suricata's EVE log",
                "It mixes kinds of event, so filter by event_type. For traffic, count only event_type = 'flow', because each alert repeats its flow's running totals.",
                """
                timestamp | TIME | When the event was logged. For a flow, that is after it ended.
                event_type | | The kind of event. The columns specific to a kind begin with its name.
                flow_id | | The same in every event of one flow.
                src_ip | ADDRESS | The source. In a flow event it is the client, and in an alert the sender of the packet.
                dest_ip | ADDRESS | The destination.
                src_port dest_port | INTEGER |
                app_proto | | The application protocol that Suricata recognised.
                flow_bytes_toserver | INTEGER | Bytes from the client, with link-layer headers.
                flow_bytes_toclient | INTEGER | Bytes from the server, with link-layer headers.
                flow_pkts_toserver | INTEGER | Packets from the client.
                flow_pkts_toclient | INTEGER | Packets from the server.
                flow_start netflow_start | TIME | The flow's first packet.
                flow_end netflow_end | TIME | The flow's last packet.
                flow_age netflow_age | | The flow's duration in seconds.
                alert_signature | | The message of the rule that matched.
                alert_severity | | 1 is the most severe.
                alert_action | | Whether the packet was allowed or blocked.
                tcp_tcp_flags | | The flags of all its packets, in hex.
                http_hostname dns_rrname dns_rdata tls_sni | TEXT |
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.contains("event_type")
                && columns.contains("timestamp")
                && (columns.contains("flow_id")
                        || columns.contains("stats_uptime")
                        || (columns.contains("src_ip") && columns.contains("dest_ip")));
    }

    @Override
    public Optional<Lifetime> lifetime(FlowColumns columns) {
        return columns.lifetime(columns.has("flow_end") ? "flow_start" : "netflow_start", "flow_end netflow_end", "");
    }

    /**
     * Uses netflow events only if the log has no flow events, because a log with both kinds records each flow in both.
     */
    @Override
    public Optional<FlowMapping> flows(FlowColumns columns) {
        FlowMapping mapping = new FlowMapping(columns.protocol("proto"))
                .from(columns.address("src_ip"), columns.number("src_port"))
                .to(columns.address("dest_ip"), columns.number("dest_port"))
                .remark("Bytes include link-layer headers. Suricata logs a flow only after it has ended.");
        if (columns.has("flow_end")) {
            return Optional.of(mapping.where(columns.text("event_type") + " = 'flow'")
                    .sent(
                            flagsIn(columns.text("tcp_tcp_flags_ts")),
                            columns.count("flow_pkts_toserver"),
                            columns.count("flow_bytes_toserver"))
                    .returned(
                            flagsIn(columns.text("tcp_tcp_flags_tc")),
                            columns.count("flow_pkts_toclient"),
                            columns.count("flow_bytes_toclient")));
        }
        return Optional.of(mapping.where(columns.text("event_type") + " = 'netflow'")
                        .sent(
                                flagsIn(columns.text("tcp_tcp_flags")),
                                columns.count("netflow_pkts"),
                                columns.count("netflow_bytes")))
                .filter(any -> columns.has("netflow_end"));
    }

    private static String flagsIn(String hex) {
        return FlowColumns.combine("('0x' || %s)::BIGINT", hex);
    }

    @Override
    public @Nullable String timeColumn(Map<String, String> sample) {
        return firstPresent(sample, "timestamp");
    }
}
