package io.hdmcp.connector.files.known;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.connector.files.format.Converter;
import io.hdmcp.connector.files.format.InputFile;
import io.hdmcp.connector.files.format.JsonDocument;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlNames;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The output of tshark with -T fields -E header=y, or with -T json. Its columns are Wireshark's field names. */
final class Tshark extends KnownFormat {
    /**
     * The fields of headers that occur more than once in tunnelled packets and ICMP errors. tshark joins their values
     * with commas.
     */
    private static final List<String> LAYERED = List.of(
            "eth_src",
            "eth_dst",
            "vlan_id",
            "ip_src",
            "ip_dst",
            "ip_proto",
            "ip_len",
            "ip_ttl",
            "ip_id",
            "ipv6_src",
            "ipv6_dst",
            "ipv6_nxt",
            "ipv6_plen",
            "ipv6_hlim",
            "tcp_srcport",
            "tcp_dstport",
            "udp_srcport",
            "udp_dstport",
            "udp_length",
            "icmp_type",
            "icmp_code");

    /** The fields that usually have several values. */
    private static final List<String> LISTS = List.of(
            "eth_addr",
            "ip_addr",
            "ipv6_addr",
            "tcp_port",
            "udp_port",
            "dns_a",
            "dns_aaaa",
            "dns_cname",
            "dns_resp_ttl",
            "dns_resp_type");

    Tshark() {
        super(
                "tshark's fields",
                "Each row is one packet. Where a packet has several IP, TCP or UDP headers, a column has the outer value, and the column with _all has every one.",
                """
                frame_time frame_time_utc | TIME | When the packet was captured.
                frame_time_epoch | UNIX_SECONDS | When the packet was captured.
                frame_time_relative | DECIMAL | Seconds since the first packet.
                frame_len | INTEGER | The frame's bytes, with link-layer headers.
                ip_len | INTEGER | The IP packet's bytes.
                ip_src ip_dst ipv6_src ipv6_dst | ADDRESS |
                ip_proto | | The IP protocol: 6 is TCP, 17 UDP and 1 ICMP.
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.stream().anyMatch(column -> column.matches("frame_(time|time_epoch|time_relative|len|number)"));
    }

    @Override
    public @Nullable String timeColumn(Map<String, String> sample) {
        return firstPresent(sample, "frame_time_epoch", "frame_time_utc", "frame_time");
    }

    /**
     * Infers unlisted columns from their values, even from JSON strings, because tshark's JSON quotes its numbers too.
     */
    @Override
    public DeclaredType typeOf(String column, DeclaredType fromFile) {
        DeclaredType listed = super.typeOf(column, fromFile);
        return listed.isTrusted() ? listed : DeclaredType.MIXED;
    }

    @Override
    public void correct(RecordBuffer record) {
        for (String name : LAYERED) {
            record.find(name).filter(column -> column.text().contains(",")).ifPresent(column -> {
                record.column(name + "_all", DeclaredType.UNKNOWN).putList(asList(column.text()));
                column.put(column.text().substring(0, column.text().indexOf(',')));
            });
        }
        for (String name : LISTS) {
            record.find(name)
                    .filter(RecordBuffer.Column::hasValue)
                    .ifPresent(column -> column.putList(asList(column.text())));
        }
    }

    private static String asList(String joined) {
        return Json.array(List.of(joined.split(",", -1))).toString();
    }

    static boolean isTsharkJson(String head) {
        return head.stripLeading().startsWith("[") && head.contains("\"_source\"") && head.contains("\"layers\"");
    }

    /**
     * Emits each packet as one flat object. The values of a repeated field are joined with commas, as -T fields does.
     */
    static final class JsonPackets implements Converter {
        private static final JsonFactory JSON = new JsonFactory();
        /**
         * Matches a field name. The other keys are headings, such as "Timestamps", or are built from the packet's data.
         */
        private static final Pattern FIELD_NAME = Pattern.compile("[\\w-]+\\.[\\w.-]+");

        private final JsonDocument document = new JsonDocument();

        @Override
        public String name() {
            return document.name();
        }

        @Override
        public Parser newParser(RecordBuffer out) {
            return document.newParser(out);
        }

        @Override
        public Optional<String> convert(InputFile file, Path scratch, Output out)
                throws IOException, InterruptedException {
            return document.convert(
                    file,
                    scratch,
                    (line, packet) -> out.add(line, packet.length > LineReader.MAX_BYTES ? packet : flatten(packet)));
        }

        private static byte[] flatten(byte[] packet) throws IOException {
            Map<String, StringJoiner> values = new LinkedHashMap<>();
            try (JsonParser json = JSON.createParser(packet)) {
                String field = "";
                for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
                    if (token == JsonToken.FIELD_NAME) {
                        field = json.currentName();
                    } else if (token == JsonToken.VALUE_STRING
                            && FIELD_NAME.matcher(field).matches()) {
                        values.computeIfAbsent(
                                        SqlNames.foldCase(SqlNames.identifier(field)), first -> new StringJoiner(","))
                                .add(json.getText());
                    }
                }
            }
            ObjectNode flat = Json.object();
            values.forEach((name, joined) -> flat.put(name, joined.toString()));
            return Json.bytes(flat);
        }
    }
}
