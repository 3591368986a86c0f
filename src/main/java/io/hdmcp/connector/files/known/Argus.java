package io.hdmcp.connector.files.known;

import io.hdmcp.connector.flows.FlowColumns;
import io.hdmcp.connector.flows.FlowMapping;
import io.hdmcp.model.Lifetime;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The output of Argus's ra client. */
final class Argus extends KnownFormat {

    Argus() {
        super(
                "Argus's flows",
                "Each row has both directions of a flow. A long flow has a row for each status interval.",
                """
                starttime | | The first packet in this row.
                lasttime | | The last packet in this row.
                dur | | In seconds.
                srcaddr dstaddr | MIXED | An IP address, or a MAC for other traffic. If the column is text, filter with TRY_CAST(column AS INET).
                sport dport | MIXED | A port, or the name of its service. For ICMP, the type and the code.
                totpkts | | Packets in both directions.
                totbytes | | Bytes in both directions, with link-layer headers.
                srcbytes srcpkts | | From the source.
                dstbytes dstpkts | | From the destination.
                dir | | The direction of the flow. A ? means that Argus did not see which side began.
                state | | REQ or INT a request, ACC accepted, CON or EST connected, CLO or FIN closed, RST reset, TIM timed out.
                flgs | | Argus's indicators, such as e for Ethernet and * for loss. They are not TCP flags.
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(List.of("srcaddr", "dstaddr", "dir"))
                && (columns.contains("totbytes") || columns.contains("sport"));
    }

    @Override
    public Optional<Lifetime> lifetime(FlowColumns columns) {
        return columns.lifetime("starttime", "lasttime", "dur");
    }

    @Override
    public Optional<FlowMapping> flows(FlowColumns columns) {
        FlowMapping mapping = new FlowMapping(columns.protocol("proto"))
                .from(columns.addressIfIp("srcaddr"), columns.port("sport"))
                .to(columns.addressIfIp("dstaddr"), columns.port("dport"))
                .where(FlowColumns.combine("%s IS DISTINCT FROM 'man'", columns.text("proto")))
                .remark(
                        "Bytes include link-layer headers. Traffic that is not IP has no protocol, and a MAC address is NULL.");
        if (!columns.has("srcbytes")) {
            return Optional.of(
                    mapping.sent(FlowColumns.ABSENT, columns.count("totpkts"), columns.count("totbytes"))
                            .note(
                                    "This Argus file has no SrcBytes, so each row counts both directions as if src had sent them. To tell them apart, print sbytes, dbytes, spkts and dpkts with ra -s."));
        }
        return Optional.of(mapping.sent(FlowColumns.ABSENT, columns.count("srcpkts"), columns.count("srcbytes"))
                .returned(FlowColumns.ABSENT, fromDestination(columns, "pkts"), fromDestination(columns, "bytes")));
    }

    private static String fromDestination(FlowColumns columns, String unit) {
        return FlowColumns.orElse(
                columns.count("dst" + unit),
                FlowColumns.combine("(%s - %s)", columns.count("tot" + unit), columns.count("src" + unit)));
    }
}
