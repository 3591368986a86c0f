package io.hdmcp.connector.files.known;

import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.connector.flows.FlowColumns;
import io.hdmcp.connector.flows.FlowMapping;
import io.hdmcp.model.Lifetime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** nfdump's CSV and JSON output, and the records that {@link NfdumpPrograms} produces. */
final class Nfdump extends KnownFormat {
    private static final Pattern SUMMARY = Pattern.compile(
            "Summary|No match(ing|ed) flows|flows,bytes,packets,avg_bps,avg_pps,avg_bpp|\\d+(,\\d+){5}");
    private static final String FLAGS = "flg flags tcp_flags";
    private static final int MAX_SUMMARY_BYTES = 130;
    private static final Pattern ICMP_TYPE_AND_CODE = Pattern.compile("(\\d{1,3})\\.(\\d{1,3})");

    Nfdump() {
        super(
                "nfdump's flows",
                "Each row is one direction of a flow. The collector has already multiplied packets and bytes by the sampling rate, if it knew the rate.",
                """
                ts firstseen first t_first | TIME | The flow's first packet, or its arrival if the exporter gave no start.
                te lastseen last t_last | TIME | The flow's last packet.
                tr received | TIME | When the collector received it.
                td duration | DECIMAL | In seconds.
                sa srcaddr src4_addr src6_addr | ADDRESS | The source address.
                da dstaddr dst4_addr dst6_addr | ADDRESS | The destination address.
                sp srcport src_port | INTEGER | The source port.
                dp dstport dst_port | INTEGER | The destination port. For ICMP it is 256 times the type, plus the code.
                pr proto | MIXED | The IP protocol. As a number, 6 is TCP, 17 UDP and 1 ICMP.
                flg tcp_flags | TEXT | The TCP flags of all its packets, as letters in the order CEUAPRSF.
                ipkt packets in_packets | INTEGER | Packets from the source to the destination.
                ibyt bytes in_bytes | INTEGER | IP bytes from the source to the destination.
                opkt out_packets | INTEGER | Packets in the reverse direction. It is 0 unless the exporter sends both directions in one record.
                obyt out_bytes | INTEGER | IP bytes in the reverse direction. It is 0 unless the exporter sends both directions in one record.
                in input_snmp | | The SNMP index of the input interface.
                out output_snmp | | The SNMP index of the output interface.
                sas das | | The AS number of the source and of the destination, or 0 if unknown.
                smk dmk | | The prefix length of the route to the source and to the destination.
                svln dvln | | The VLAN of the source and of the destination.
                stos | | The IP type of service.
                dir | | Whether the exporter saw it on ingress (I or 0) or on egress (E or 1).
                nh | | The next hop.
                ra | | The exporter's address.
                mpls1 mpls2 mpls3 mpls4 mpls5 mpls6 mpls7 mpls8 mpls9 mpls10 | TEXT |
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(List.of("ts", "te", "td", "sa", "da"))
                || columns.containsAll(List.of("firstseen", "srcaddr", "dstaddr"))
                || columns.containsAll(List.of("export_sysid", "in_bytes"));
    }

    @Override
    public Optional<Lifetime> lifetime(FlowColumns columns) {
        return columns.lifetime("ts firstseen first t_first", "te lastseen last t_last", "td duration");
    }

    @Override
    public Optional<FlowMapping> flows(FlowColumns columns) {
        String letters = columns.flagsOfLetters(
                FLAGS, Map.of("F", 1, "S", 2, "R", 4, "P", 8, "A", 16, "U", 32, "E", 64, "C", 128));
        return Optional.of(new FlowMapping(columns.protocol("pr proto"))
                .from(columns.address("sa srcaddr src4_addr src6_addr"), columns.number("sp srcport src_port"))
                .to(columns.address("da dstaddr dst4_addr dst6_addr"), columns.number("dp dstport dst_port"))
                // Older versions of nfdump print the flags in hex if either of the two highest bits is set.
                .sent(
                        FlowColumns.combine("coalesce(try_cast(%s AS BIGINT), %s)", columns.text(FLAGS), letters),
                        columns.count("ipkt packets in_packets"),
                        columns.count("ibyt bytes in_bytes"))
                .returned(FlowColumns.ABSENT, columns.count("opkt out_packets"), columns.count("obyt out_bytes"))
                .warnOfDuplicateExporters());
    }

    @Override
    public @Nullable String timeColumn(Map<String, String> sample) {
        return firstPresent(sample, "ts", "firstseen", "first", "t_first");
    }

    @Override
    public boolean isTrailer(LineReader line) {
        return line.length() < MAX_SUMMARY_BYTES && SUMMARY.matcher(line.text()).matches();
    }

    /**
     * Replaces unset times, and converts an ICMP port written as type.code to 256 * type + code. Read as decimal
     * numbers, 3.1 and 3.10 would be the same port.
     */
    @Override
    public void correct(RecordBuffer record) {
        useArrivalIfStartIsZero(record, "ts", "tr");
        clearIfZeroTime(record, "te");
        record.find("dp")
                .or(() -> record.find("dstport"))
                .filter(port -> port.text().indexOf('.') > 0)
                .ifPresent(port -> {
                    Matcher icmp = ICMP_TYPE_AND_CODE.matcher(port.text());
                    if (icmp.matches()) {
                        port.put(String.valueOf(
                                256 * Integer.parseInt(icmp.group(1)) + Integer.parseInt(icmp.group(2))));
                    }
                });
    }
}
