package io.hdmcp.connector.files.known;

import io.hdmcp.config.ReadOptions;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The packet list that Wireshark exports as CSV. */
final class Wireshark extends KnownFormat {

    Wireshark() {
        super("Wireshark's packet list", "Each row is one packet.", """
                no_ | | The packet's number in the capture.
                time | | As Wireshark displayed it. A number is the seconds since the capture began.
                source destination | MIXED | An IP address, a MAC or a name. If the column is text, filter with TRY_CAST(column AS INET).
                protocol | TEXT | The highest protocol that Wireshark recognised.
                length | | The frame's bytes, with link-layer headers.
                info | TEXT |
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(List.of("no_", "time", "source", "destination"));
    }

    /**
     * Returns "none" if the time has no date: it is the seconds since the capture began (the default), or a time of
     * day.
     */
    @Override
    public String timeColumn(Map<String, String> sample) {
        return sample.getOrDefault("time", "").matches("-?\\d{1,8}([.,]\\d+)?|\\d\\d?:\\d\\d.*")
                ? ReadOptions.NO_TIME_COLUMN
                : "time";
    }
}
