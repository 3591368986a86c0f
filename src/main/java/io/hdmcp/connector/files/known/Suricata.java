package io.hdmcp.connector.files.known;

import java.util.Map;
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
                event_type | | The kind of event. Its own columns begin with this name.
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
    public @Nullable String timeColumn(Map<String, String> sample) {
        return firstPresent(sample, "timestamp");
    }
}
