package io.hdmcp.connector.files.known;

import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.connector.flows.FlowColumns;
import io.hdmcp.connector.flows.FlowMapping;
import io.hdmcp.connector.flows.FlowMessages;
import io.hdmcp.model.Lifetime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** goflow2's JSON output. */
final class Goflow2 extends KnownFormat {

    Goflow2() {
        super("goflow2's flows", "Each row is one direction of a flow, or one sampled packet.", """
                time_flow_start_ns time_flow_start | TIME | The flow's first packet, or its arrival if the exporter gave no start.
                time_flow_end_ns time_flow_end | TIME | The flow's last packet.
                time_received_ns time_received | TIME | When the collector received it.
                sampling_rate | | One packet in this many was sampled. 0 means that the exporter did not say.
                bytes packets | | Before sampling is applied.
                src_addr dst_addr | ADDRESS |
                sampler_address | | The exporter's address.
                in_if out_if | | The SNMP index of the input and of the output interface.
                src_as dst_as | | The AS number, or 0 if unknown.
                tcp_flags | | A sum of 1 FIN, 2 SYN, 4 RST, 8 PSH, 16 ACK and 32 URG.
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(List.of("time_received_ns", "time_flow_start_ns"))
                || columns.containsAll(List.of("time_received", "time_flow_start"));
    }

    @Override
    public Optional<Lifetime> lifetime(FlowColumns columns) {
        return columns.lifetime("time_flow_start_ns time_flow_start", "time_flow_end_ns time_flow_end", "");
    }

    @Override
    public Optional<FlowMapping> flows(FlowColumns columns) {
        return Optional.of(FlowMessages.mapping(columns));
    }

    @Override
    public @Nullable String timeColumn(Map<String, String> sample) {
        return firstPresent(sample, "time_flow_start_ns", "time_flow_start");
    }

    @Override
    public void correct(RecordBuffer record) {
        useArrivalIfStartIsZero(record, "time_flow_start_ns", "time_received_ns");
        useArrivalIfStartIsZero(record, "time_flow_start", "time_received");
    }
}
