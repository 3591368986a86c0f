package io.hdmcp.connector.flows;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.View;
import java.util.Optional;
import java.util.stream.Stream;

/** The flow message of goflow2, from which Akvorado's table derives. Its columns are named as in src_addr, or as in SrcAddr. */
public final class FlowMessages {
    private static final String SAMPLING_RATE = "sampling_rate samplingrate";

    private FlowMessages() {}

    /** For a table. Without the sampling rate its totals could be far too low, so it then has no view. */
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
                .fromExporters();
    }
}
