package io.hdmcp.connector.files.known;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** FortiGate's key=value logs. */
final class FortiGate extends KnownFormat {

    FortiGate() {
        super(
                "FortiGate's log",
                "A long session is logged again at intervals, with running totals. For traffic, leave out logid = '0000000020'.",
                """
                eventtime | TIME | When the event was logged. For a session, that is when it ended.
                date time | | By the firewall's own clock, in the zone that tz gives.
                logid tz | TEXT |
                srcip dstip | ADDRESS |
                proto | | The IP protocol: 6 is TCP, 17 UDP and 1 ICMP.
                duration | | In seconds.
                sentbyte sentpkt | INTEGER | From the source, since the session began.
                rcvdbyte rcvdpkt | INTEGER | From the destination, since the session began.
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(List.of("logid", "type", "subtype"));
    }

    @Override
    public @Nullable String timeColumn(Map<String, String> sample) {
        return firstPresent(sample, "eventtime");
    }
}
