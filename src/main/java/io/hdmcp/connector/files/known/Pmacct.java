package io.hdmcp.connector.files.known;

import io.hdmcp.connector.files.format.RecordBuffer;
import java.util.List;
import java.util.Set;

/** The JSON of pmacct's print plugin. */
final class Pmacct extends KnownFormat {

    Pmacct() {
        super("pmacct's flows", "Each row is the total for the columns that pmacct was told to aggregate by.", """
                timestamp_start | TIME | The flow's first packet.
                timestamp_end | TIME | The flow's last packet, if the exporter gave it.
                timestamp_arrival | TIME | When the collector received it.
                stamp_inserted | TIME | The start of the time bin.
                stamp_updated | TIME | When the row was last updated.
                ip_src ip_dst | ADDRESS |
                bytes | | IP bytes. Sampling is applied only if pmacct is set to renormalize.
                peer_ip_src | | The exporter's address.
                iface_in iface_out | | The SNMP index of the input and of the output interface.
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(List.of("ip_src", "bytes"))
                && (columns.contains("packets") || columns.contains("timestamp_start"));
    }

    @Override
    public void correct(RecordBuffer record) {
        clearIfZeroTime(record, "timestamp_end");
    }
}
