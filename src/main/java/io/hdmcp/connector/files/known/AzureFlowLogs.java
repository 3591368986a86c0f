package io.hdmcp.connector.files.known;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.connector.files.format.BadRecord;
import io.hdmcp.connector.files.format.Converter;
import io.hdmcp.connector.files.format.InputFile;
import io.hdmcp.connector.files.format.JsonDocument;
import io.hdmcp.connector.files.format.LineReader;
import io.hdmcp.connector.files.format.RecordBuffer;
import io.hdmcp.connector.flows.FlowColumns;
import io.hdmcp.connector.flows.FlowMapping;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.SetupException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Azure's network security group and virtual network flow logs. Each of their flow tuples becomes a row. */
final class AzureFlowLogs extends KnownFormat {

    private static final Pattern CATEGORY = Pattern.compile("\"(NetworkSecurityGroup|FlowLog)FlowEvent\"");

    AzureFlowLogs() {
        super(
                "Azure flow logs",
                "A flow has a row when it begins, every five minutes, and when it ends. Each row counts the traffic since the one before.",
                """
                time | TIME | When the flow began, was updated or ended.
                src_ip dst_ip | ADDRESS | The side that began the flow is the source.
                src_port dst_port | INTEGER |
                protocol | INTEGER | The IP protocol: 6 is TCP and 17 UDP.
                direction | TEXT | I inbound, or O outbound.
                decision | TEXT | A allowed, or D denied.
                flow_state | TEXT | B begun, C continuing, E ended, or D denied. B and D rows have no counts.
                encryption | TEXT | X encrypted. Values that begin with NX are not.
                packets_sent bytes_sent | INTEGER | From the source. Bytes include headers.
                packets_received bytes_received | INTEGER | From the destination. Bytes include headers.
                rule | TEXT | The rule that allowed or denied it.
                acl_id | TEXT | The security group or other resource that has the rule.
                mac | TEXT | The network interface that logged it. A flow between two logged interfaces appears twice.
                resource_id | TEXT | The resource that is logged.
                """);
    }

    @Override
    boolean matches(Set<String> columns) {
        return columns.containsAll(Tuples.TUPLE_COLUMNS) && columns.contains("acl_id");
    }

    @Override
    public Optional<FlowMapping> flows(FlowColumns columns) {
        return Optional.of(new FlowMapping(columns.protocol("protocol"))
                .from(columns.address("src_ip"), columns.number("src_port"))
                .to(columns.address("dst_ip"), columns.number("dst_port"))
                .sent(FlowColumns.ABSENT, columns.count("packets_sent"), columns.count("bytes_sent"))
                .returned(FlowColumns.ABSENT, columns.count("packets_received"), columns.count("bytes_received"))
                // A 'B' (begin) row has no counts and is dropped, unless the flow was denied and so has no other row.
                .where("%s IS DISTINCT FROM 'B' OR %s = 'D'"
                        .formatted(columns.text("flow_state"), columns.text("decision")))
                .observedBy("concat(%s, %s)".formatted(columns.text("mac"), columns.text("resource_id")))
                .remark("ts is the end of the interval that a row counts. A denied flow has no counts."));
    }

    static boolean isAzureJson(String head) {
        return head.stripLeading().matches("(?s)[{\\[].*")
                && CATEGORY.matcher(head).find()
                && head.contains("\"flows\"");
    }

    /** Emits each flow tuple as a JSON array of the tuple's text, followed by the values of its enclosing objects. */
    static final class Tuples implements Converter {
        /** One record holds a minute of an interface's flows, and is read into memory as a tree. */
        private static final int MAX_RECORD_BYTES = 32_000_000;

        private static final List<String> TUPLE_COLUMNS = List.of(
                "time",
                "src_ip",
                "dst_ip",
                "src_port",
                "dst_port",
                "protocol",
                "direction",
                "decision",
                "flow_state",
                "packets_sent",
                "bytes_sent",
                "packets_received",
                "bytes_received");
        private static final int PROTOCOL = TUPLE_COLUMNS.indexOf("protocol");
        private static final int DECISION = TUPLE_COLUMNS.indexOf("decision");
        private static final int STATE = TUPLE_COLUMNS.indexOf("flow_state");

        private static final List<String> CONTEXT_COLUMNS = List.of("rule", "acl_id", "mac", "resource_id");
        /** For each of {@link #CONTEXT_COLUMNS}, the JSON keys that hold it in the two kinds of log. */
        private static final List<List<String>> CONTEXT_KEYS = List.of(
                List.of("rule"),
                List.of("aclID"),
                List.of("mac", "macAddress"),
                List.of("resourceId", "targetResourceID"));

        @Override
        public String name() {
            return "a JSON document";
        }

        @Override
        public Optional<String> convert(InputFile file, Path scratch, Output out)
                throws IOException, InterruptedException {
            JsonDocument.forEachRecord(file, MAX_RECORD_BYTES, (line, record) -> {
                if (record.length > MAX_RECORD_BYTES) {
                    throw new SetupException(
                            LineReader.location(file.path(), line) + ": the record is longer than 32 MB.");
                }
                addTuples(
                        Json.parseLenient(new String(record, UTF_8)),
                        Collections.nCopies(CONTEXT_KEYS.size(), ""),
                        line,
                        out);
            });
            return Optional.empty();
        }

        private static void addTuples(JsonNode node, List<String> outer, long line, Output out)
                throws IOException, InterruptedException {
            List<String> context = IntStream.range(0, outer.size())
                    .mapToObj(i -> CONTEXT_KEYS.get(i).stream()
                            .filter(node::hasNonNull)
                            .map(key -> node.get(key).asText())
                            .findFirst()
                            .orElse(outer.get(i)))
                    .toList();
            for (JsonNode tuple : node.path("flowTuples")) {
                out.add(line, Json.bytes(Json.array().add(tuple.asText()).addAll(Json.array(context))));
            }
            for (JsonNode child : node) {
                if (child.isContainerNode()) {
                    addTuples(child, context, line, out);
                }
            }
        }

        @Override
        public Parser newParser(RecordBuffer out) {
            List<RecordBuffer.Column> columns = Stream.of(TUPLE_COLUMNS, List.of("encryption"), CONTEXT_COLUMNS)
                    .flatMap(List::stream)
                    .map(name -> out.column(name, DeclaredType.UNKNOWN))
                    .toList();
            return (bytes, from, to) -> {
                try {
                    List<String> record = Json.parse(Arrays.copyOfRange(bytes, from, to))
                            .valueStream()
                            .map(JsonNode::asText)
                            .toList();
                    List<String> values = valuesOf(record.get(0));
                    values.addAll(record.subList(1, record.size()));
                    IntStream.range(0, columns.size())
                            .forEach(i -> columns.get(i).put(values.get(i)));
                } catch (IOException writtenByUs) {
                    throw new UncheckedIOException(writtenByUs);
                }
            };
        }

        /** Returns the values of {@link #TUPLE_COLUMNS}, followed by the encryption value. */
        private static List<String> valuesOf(String tuple) {
            List<String> values = new ArrayList<>(List.of(tuple.split(",", -1)));
            // Version 1 of a security group's log ends at the decision.
            if (values.size() != TUPLE_COLUMNS.size() && values.size() != DECISION + 1) {
                throw new BadRecord("the flow tuple has " + values.size() + " values instead of 8 or 13");
            }
            values.addAll(Collections.nCopies(TUPLE_COLUMNS.size() + 1 - values.size(), ""));
            String protocol = values.get(PROTOCOL);
            if (protocol.equals("T") || protocol.equals("U")) {
                values.set(PROTOCOL, protocol.equals("T") ? "6" : "17");
            } else {
                // A virtual network's log has the state and the encryption in the positions where a security group's
                // log has the decision and the state.
                values.set(TUPLE_COLUMNS.size(), values.get(STATE));
                values.set(STATE, values.get(DECISION));
                values.set(DECISION, values.get(STATE).equals("D") ? "D" : "A");
            }
            return values;
        }
    }
}
