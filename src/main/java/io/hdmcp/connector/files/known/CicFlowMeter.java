package io.hdmcp.connector.files.known;

import java.util.List;
import java.util.Set;

/** CICFlowMeter's CSV, as in the CIC-IDS datasets. */
final class CicFlowMeter extends KnownFormat {

    CicFlowMeter() {
        super(
                "CICFlowMeter's flows",
                "Each row has both directions of a flow. Forward (Fwd) is the direction of its first packet.",
                """
                timestamp | DAY_FIRST_12_HOUR_TIME | The flow's first packet.
                flow_duration | | In microseconds, as are the IAT, Active and Idle columns.
                protocol | | The IP protocol: 6 is TCP and 17 UDP.
                total_length_of_fwd_packets total_length_of_fwd_packet totlen_fwd_pkts | | Payload bytes in the forward direction.
                total_length_of_bwd_packets total_length_of_bwd_packet totlen_bwd_pkts | | Payload bytes in the backward direction.
                flow_bytes_s flow_byts_s flow_packets_s flow_pkts_s | DECIMAL | Per second. It is Infinity or NULL where the duration is 0, so filter with isfinite().
                label | TEXT | The class that the dataset's authors gave the flow.
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(List.of("flow_duration", "flow_iat_mean"));
    }
}
