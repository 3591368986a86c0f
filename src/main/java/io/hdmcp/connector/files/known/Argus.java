package io.hdmcp.connector.files.known;

import java.util.List;
import java.util.Set;

/** What Argus's ra prints. */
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
}
