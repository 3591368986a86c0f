package io.hdmcp.connector.flows;

import static io.hdmcp.connector.flows.FlowColumns.ABSENT;
import static java.util.stream.Collectors.joining;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.View;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** How one format's columns make a flow view. The values are SQL, as {@link FlowColumns} gives it. */
public final class FlowMapping {
    private static final String DESCRIPTION =
            "The flows of %s in the standard columns: a row for each direction that had packets,"
                    + " with sampling applied. Use it for questions about traffic.";

    /**
     * Where two observers logged a flow, it keeps the rows of the one that saw more bytes of it. They cut the flow into rows at
     * different times, so rows cannot be paired. Ten minutes is the longest interval that a cloud's row covers, so after a
     * longer pause the same addresses and ports are another flow.
     */
    private static final String ONE_OBSERVER = """
            SELECT * EXCLUDE (observer, is_new, flow_number, observed) FROM (
              SELECT *, (coalesce(sum(bytes) OVER (PARTITION BY KEY, flow_number, observer), 0), observer) AS observed FROM (
                SELECT *, count(*) FILTER (is_new) OVER (PARTITION BY KEY ORDER BY ts) AS flow_number FROM (
                  SELECT *, count(*) OVER (PARTITION BY KEY ORDER BY ts
                    RANGE BETWEEN INTERVAL 10 MINUTE PRECEDING AND INTERVAL 1 MICROSECOND PRECEDING) = 0 AS is_new FROM (%s))))
            QUALIFY observed = max(observed) OVER (PARTITION BY KEY ORDER BY ts
              RANGE BETWEEN INTERVAL 10 MINUTE PRECEDING AND INTERVAL 10 MINUTE FOLLOWING)""".replace("KEY", "src, dst, src_port, dst_port, protocol");

    private record Endpoint(String address, String port) {}

    private record Traffic(String flags, String packets, String bytes) {}

    private final String protocol;
    private Endpoint source = new Endpoint(ABSENT, ABSENT);
    private Endpoint destination = source;
    private Traffic sent = new Traffic(ABSENT, ABSENT, ABSENT);
    private Traffic returned = sent;
    private String samplingRate = ABSENT;
    private String condition = ABSENT;
    private String observer = ABSENT;
    private String remark = "";
    private final List<String> notes = new ArrayList<>();

    public FlowMapping(String protocol) {
        this.protocol = protocol;
    }

    public FlowMapping from(String address, String port) {
        source = new Endpoint(address, port);
        return this;
    }

    public FlowMapping to(String address, String port) {
        destination = new Endpoint(address, port);
        return this;
    }

    /** What the source sent. */
    public FlowMapping sent(String flags, String packets, String bytes) {
        sent = new Traffic(flags, packets, bytes);
        return this;
    }

    /** What the destination sent, in a format that has both directions in one record. */
    public FlowMapping returned(String flags, String packets, String bytes) {
        returned = new Traffic(flags, packets, bytes);
        return this;
    }

    public FlowMapping sampledAt(String rate) {
        samplingRate = rate;
        return this;
    }

    /** Which records are flows. */
    public FlowMapping where(String isFlow) {
        condition = isFlow;
        return this;
    }

    /** For a format that logs a flow at both its ends. {@code text} tells the two apart. */
    public FlowMapping observedBy(String text) {
        observer = text;
        return this;
    }

    /** A sentence for the view's description. */
    public FlowMapping remark(String sentence) {
        remark = " " + sentence;
        return this;
    }

    /** For routers' exports, whose samples of one flow cannot be matched with each other. */
    public FlowMapping fromExporters() {
        return remark("A flow that passed several exporters is there once for each.");
    }

    /** A sentence for every answer. */
    public FlowMapping note(String sentence) {
        notes.add(sentence);
        return this;
    }

    /** The view of the dataset {@code name}. It reads {@code table}, whose time column becomes ts, so that a window applies to ts. */
    public View toView(String name, Dataset table) {
        Map<String, String> forward = columns(table, source, destination, sent);
        String sql = select(table, forward, sent, true);
        if (!returned.packets.equals(ABSENT) || !returned.bytes.equals(ABSENT)) {
            sql += " UNION ALL " + select(table, columns(table, destination, source, returned), returned, false);
        }
        List<String> lacking = forward.keySet().stream()
                .filter(column -> ABSENT.equals(forward.get(column)))
                .toList();
        return new View(
                name + View.FLOWS_SUFFIX,
                DESCRIPTION.formatted(name) + remark,
                sql,
                new View.Flows(table.name(), StandardFlows.COLUMNS, lacking, List.copyOf(notes)));
    }

    private Map<String, String> columns(Dataset table, Endpoint from, Endpoint to, Traffic traffic) {
        Field time = table.timeField();
        String start = time == null ? ABSENT : asTimestamp(time, FlowColumns.reference(time));
        String end = table.lifetimeFromTime()
                .map(lifetime -> asTimestamp(lifetime.start(), lifetime.endSql(FlowColumns.ROW + ".")))
                // Exporters write 0 where they have no end.
                .map(sql -> "CASE WHEN %1$s >= %2$s THEN %1$s END".formatted(sql, start))
                .orElse(ABSENT);
        List<String> values = List.of(
                start,
                end,
                from.address,
                to.address,
                from.port,
                to.port,
                protocol,
                traffic.flags,
                scaled(traffic.packets),
                scaled(traffic.bytes));
        Map<String, String> columns = new LinkedHashMap<>();
        IntStream.range(0, values.size())
                .forEach(i -> columns.put(StandardFlows.COLUMNS.get(i).name(), values.get(i)));
        return columns;
    }

    private static String asTimestamp(Field time, String sql) {
        return time.isTimestamp() ? sql : "to_timestamp(" + sql + ")::TIMESTAMP";
    }

    private String scaled(String count) {
        return FlowColumns.firstPresent(FlowColumns.combine("%s * greatest(%s, 1)", count, samplingRate), count);
    }

    /** A record with no counts at all, such as a denied flow, stands for its forward direction. */
    private String select(Dataset table, Map<String, String> columns, Traffic traffic, boolean isForward) {
        String values = StandardFlows.COLUMNS.stream()
                .map(field -> (ABSENT.equals(columns.get(field.name()))
                                ? "NULL::" + field.typeName()
                                : columns.get(field.name()))
                        + " AS " + field.name())
                .collect(joining(", "));
        String hadPackets = ("%1$s > 0 OR %2$s > 0" + (isForward ? " OR (%1$s IS NULL AND %2$s IS NULL)" : ""))
                .formatted(traffic.packets, traffic.bytes);
        boolean hasObservers = !observer.equals(ABSENT) && !source.address.equals(ABSENT) && table.timeField() != null;
        String sql = "SELECT %s FROM %s %s WHERE (%s) AND (%s)"
                .formatted(
                        hasObservers ? values + ", coalesce(" + observer + ", '') AS observer" : values,
                        SqlNames.quoted(table.name()),
                        FlowColumns.ROW,
                        FlowColumns.firstPresent(condition, "true"),
                        hadPackets);
        return hasObservers ? ONE_OBSERVER.formatted(sql) : sql;
    }
}
