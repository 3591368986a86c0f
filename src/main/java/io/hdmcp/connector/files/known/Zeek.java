package io.hdmcp.connector.files.known;

import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.connector.flows.FlowColumns;
import io.hdmcp.connector.flows.FlowMapping;
import io.hdmcp.model.Lifetime;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** One kind of Zeek log, as TSV or JSON. The types here are for JSON, which has no #types line. */
final class Zeek extends KnownFormat {
    private static final String COMMON = """
            ts | UNIX_SECONDS | When the connection or event began.
            _write_ts | UNIX_SECONDS | When Zeek wrote the line.
            uid | | The connection's id. It joins this log to conn and the others.
            fuid fuids | | The id of a file in the files log.
            id_orig_h | ADDRESS | The originator, which is usually the client.
            id_orig_p | INTEGER | The originator's port, or the ICMP type.
            id_resp_h | ADDRESS | The responder, which is usually the server.
            id_resp_p | INTEGER | The responder's port, or the ICMP code.
            duration | DECIMAL | In seconds.
            """;

    /**
     * The kinds of Zeek log, each recognised by columns that no other kind has. The last entry matches all other kinds.
     */
    static final List<Zeek> LOGS = List.of(
            new Zeek("conn", "conn_state", "Each row is one connection, with both its directions.", """
                    proto | | tcp, udp or icmp.
                    service | | The application protocols that Zeek recognised, separated by commas.
                    orig_bytes | INTEGER | Payload bytes from the originator. For TCP they come from sequence numbers, and can be far too high.
                    resp_bytes | INTEGER | Payload bytes from the responder. For TCP they can be far too high, like orig_bytes.
                    orig_ip_bytes | INTEGER | IP bytes from the originator, with headers. Use these for traffic volume.
                    resp_ip_bytes | INTEGER | IP bytes from the responder, with headers.
                    orig_pkts | INTEGER | Packets from the originator.
                    resp_pkts | INTEGER | Packets from the responder.
                    conn_state | | SF opened and closed normally. S0 no reply. REJ rejected. S1 open. S2 closed by the originator only, S3 by the responder only. RSTO reset by the originator, RSTR by the responder. RSTOS0 reset, SH closed, by the originator with no reply. RSTRH reset, SHR closed, by the responder with no SYN seen. OTH no SYN seen.
                    history | | Events in order, in capitals from the originator: s SYN, h SYN-ACK, a ACK, d data, f FIN, r RST, t retransmission, g gap, w zero window, c bad checksum. ^ means that Zeek swapped the sides.
                    missed_bytes | INTEGER | Payload bytes that the sensor did not capture.
                    local_orig local_resp | | Whether that side is in Zeek's local networks.
                    tunnel_parents | | The uids of the tunnels that carried it.
                    """),
            new Zeek("dns", "trans_id rejected", "", """
                    query | | The name that was asked for.
                    qtype_name | | The type of record that was asked for, such as A or TXT.
                    rcode_name | | The response code, such as NOERROR or NXDOMAIN.
                    answers | | Names and addresses, as text. Match an address with id_resp_h::VARCHAR IN answers.
                    ttls | DECIMAL | For each answer, in seconds.
                    rtt | DECIMAL | From the query to the reply, in seconds.
                    """),
            new Zeek("http", "request_body_len", "", """
                    host | | The Host header.
                    request_body_len response_body_len | INTEGER | In bytes, uncompressed.
                    """),
            new Zeek("ssl", "established resumed", "", """
                    server_name | | The name that the client asked for (SNI).
                    established | | Whether the handshake finished.
                    """),
            new Zeek("x509", "certificate_serial", "", """
                    certificate_not_valid_before certificate_not_valid_after | UNIX_SECONDS | The bounds of the certificate's validity.
                    certificate_key_length | | In bits.
                    """),
            new Zeek("smtp", "trans_depth fuids", "", """
                    date | | The Date header, as the sender wrote it.
                    path | ADDRESS | The hosts that the message passed through.
                    """),
            new Zeek("files", "seen_bytes", "", """
                    seen_bytes | | The bytes of the file that Zeek saw.
                    total_bytes | | The file's size in bytes, if the protocol gave it.
                    """),
            new Zeek("", "", "", ""));

    /** A file with ts and any one of these columns is a Zeek log. */
    private static final Set<String> TYPICAL = Set.of(
            "id_orig_h",
            "_path",
            "_write_ts",
            "ts_delta",
            "pkts_proc",
            "compile_ts",
            "unparsed_version",
            "suppress_for",
            "certstatus");

    /** All the columns of reporter.log, whose first lines have the time 0. */
    private static final Set<String> REPORTER = Set.of("ts", "level", "message", "location");

    /** Matches the time columns of Zeek's other standard logs: SMB, Kerberos, NTP, OCSP, PE, SNMP and OpenFlow. */
    private static final Pattern TIME_NAME =
            Pattern.compile("times_.*|from|till|(ref|org|rec|xmt|revoke)_?time|(this|next)update|compile_ts|up_since");

    private static final Pattern DECIMAL_NAME = Pattern.compile(
            "rtt|ts_delta|percent_lost|lease_time|suppress_for|poll|precision|root_delay|root_disp|.*_(latitude|longitude)|pkt_lag");
    private static final Pattern ADDRESS_NAME =
            Pattern.compile(".*_h|[tr]x_hosts|.*_ip|.*_addr|src|dst|bound_host|request_host");

    /** The log's #path, such as "conn", or empty for the entry that matches all other kinds. */
    final String kind;

    private final List<String> signature;

    private Zeek(String kind, String signature, String summary, String columnTable) {
        super(kind.isEmpty() ? "a Zeek log" : "Zeek's " + kind + " log", summary, COMMON + columnTable);
        this.kind = kind;
        this.signature = List.of(signature.split(" ", -1));
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.contains("ts")
                && (kind.isEmpty()
                        ? !Collections.disjoint(columns, TYPICAL) || columns.equals(REPORTER)
                        : columns.containsAll(signature));
    }

    @Override
    public Optional<Lifetime> lifetime(FlowColumns columns) {
        return columns.lifetime("ts", "", "duration");
    }

    @Override
    public Optional<FlowMapping> flows(FlowColumns columns) {
        String protocol = FlowColumns.combine(
                "if(%s = 'icmp' AND family(%s) = 6, 58, %s)",
                columns.text("proto"), columns.address("id_orig_h"), columns.protocol("proto"));
        return Optional.of(new FlowMapping(FlowColumns.orElse(columns.number("ip_proto"), protocol))
                        .from(columns.address("id_orig_h"), columns.number("id_orig_p"))
                        .to(columns.address("id_resp_h"), columns.number("id_resp_p"))
                        .sent(
                                tcpFlags(columns, Map.of("F", 1, "[SH]", 2, "R", 4, "[ADH]", 16)),
                                columns.count("orig_pkts"),
                                columns.count("orig_ip_bytes orig_bytes"))
                        .returned(
                                tcpFlags(columns, Map.of("f", 1, "[sh]", 2, "r", 4, "[adh]", 16)),
                                columns.count("resp_pkts"),
                                columns.count("resp_ip_bytes resp_bytes"))
                        .remark("tcp_flags comes from history, which does not show PSH."))
                .filter(mapping -> kind.equals("conn"));
    }

    /**
     * Derives TCP flags from history. Other protocols get 0, because UDP has a history too, and its data implies no
     * ACK.
     */
    private static String tcpFlags(FlowColumns columns, Map<String, Integer> flagByLetters) {
        String flags = columns.flagsOfLetters("history", flagByLetters);
        return FlowColumns.orElse(FlowColumns.combine("if(%s <> 'tcp', 0, %s)", columns.text("proto"), flags), flags);
    }

    @Override
    public String timeColumn(Map<String, String> sample) {
        return "ts";
    }

    /**
     * Types unlisted columns by name, so that JSON gets the types that TSV declares. For example, a host name or a DNS
     * answer that happens to be an address stays text.
     */
    @Override
    public DeclaredType typeOf(String column, DeclaredType fromFile) {
        DeclaredType listed = super.typeOf(column, fromFile);
        if (listed.isTrusted()) {
            return listed;
        }
        if (TIME_NAME.matcher(column).matches() && !(column.equals("from") && fromFile == DeclaredType.STRING)) {
            return DeclaredType.UNIX_SECONDS;
        }
        if (fromFile == DeclaredType.JSON_VALUE && DECIMAL_NAME.matcher(column).matches()) {
            return DeclaredType.DECIMAL;
        }
        boolean mayBeAddress = ADDRESS_NAME.matcher(column).matches()
                || (kind.isEmpty() && column.equals("host"))
                || column.equals("from");
        return fromFile == DeclaredType.STRING && !mayBeAddress ? DeclaredType.PLAIN_STRING : fromFile;
    }

    @Override
    public boolean isOneKindOfLog() {
        return !kind.isEmpty();
    }

    @Override
    public boolean isDashNull() {
        return false;
    }
}
