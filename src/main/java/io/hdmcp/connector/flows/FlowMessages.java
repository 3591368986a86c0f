package io.hdmcp.connector.flows;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.View;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The flow mapping for goflow2's flow message, from which Akvorado's table also derives. Column names may be in either
 * style: src_addr or SrcAddr.
 */
public final class FlowMessages {
    private static final String SAMPLING_RATE = "sampling_rate samplingrate";

    private FlowMessages() {}

    /**
     * Returns the flow view of a ClickHouse table, or empty unless it has goflow2's bytes, time and sampling rate
     * columns. The rate is required because totals without it could be far too low.
     */
    public static Optional<View> viewOf(Dataset table) {
        FlowColumns columns = new FlowColumns(table);
        return Stream.of(
                                "bytes",
                                SAMPLING_RATE,
                                "timereceived time_received time_received_ns timeflowstart time_flow_start time_flow_start_ns")
                        .allMatch(columns::has)
                ? Optional.of(mapping(columns).toView(table.name(), table))
                : Optional.empty();
    }

    public static FlowMapping mapping(FlowColumns columns) {
        return new FlowMapping(columns.protocol("proto"))
                .from(columns.address("src_addr srcaddr"), columns.number("src_port srcport"))
                .to(columns.address("dst_addr dstaddr"), columns.number("dst_port dstport"))
                .sent(columns.number("tcp_flags tcpflags"), columns.count("packets"), columns.count("bytes"))
                .sampledAt(columns.count(SAMPLING_RATE))
                .warnOfDuplicateExporters();
    }
}
