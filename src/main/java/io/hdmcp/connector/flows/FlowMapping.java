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

/**
 * Maps one format's columns to a flow view. The view is named DATASET_flows, and has the same columns for every format:
 * ts, end_ts, src, dst, src_port, dst_port, protocol, tcp_flags, packets and bytes. Each row is one direction of a
 * flow.
 *
 * <p>Addresses, ports, flags, counts and conditions are passed as SQL expressions over one record. Build them with
 * {@link FlowColumns}, which converts the types and returns {@link FlowColumns#ABSENT} for a column that the dataset
 * lacks. A view column that is absent or never set is NULL, and describe_hd says so. A typical mapping is:
 *
 * <pre>{@code
 * new FlowMapping(columns.protocol("proto"))
 *         .from(columns.address("src_ip"), columns.number("src_port"))
 *         .to(columns.address("dst_ip"), columns.number("dst_port"))
 *         .sent(FlowColumns.ABSENT, columns.count("packets"), columns.count("bytes"));
 * }</pre>
 *
 * <p>The times are not mapped here. If the dataset has a lifetime ({@code KnownFormat.lifetime}), ts and end_ts are its
 * start and end. Otherwise ts is the time column, and end_ts is NULL.
 *
 * <p>A mapping must count each packet once. Check whether the format needs {@link #returned} (both directions in one
 * record), {@link #sampledAt} (unscaled counts), {@link #where} (records that are not flows), or {@link #observedBy} or
 * {@link #warnOfDuplicateExporters} (a flow that is logged more than once).
 */
public final class FlowMapping {
    private static final String DESCRIPTION =
            "The flows of %s in the standard columns: a row for each direction that had packets,"
                    + " with sampling applied. Use it for questions about traffic.";

    /**
     * Deduplicates a flow that two observers logged, by keeping the rows of the observer that saw more of its bytes.
     * Rows cannot be paired one to one, because each observer splits the flow into rows at different times. A row of a
     * cloud flow log covers at most ten minutes, so after a longer pause the same addresses and ports count as a new
     * flow.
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

    /** Starts a mapping. {@code protocol} is an expression for the IP protocol number. */
    public FlowMapping(String protocol) {
        this.protocol = protocol;
    }

    /** Sets the source of a record. */
    public FlowMapping from(String address, String port) {
        source = new Endpoint(address, port);
        return this;
    }

    /** Sets the destination of a record. */
    public FlowMapping to(String address, String port) {
        destination = new Endpoint(address, port);
        return this;
    }

    /**
     * Sets what the source sent. {@code flags} is the TCP flags as a bit mask. A record whose counts are both 0 yields
     * no row, but a record whose counts are both NULL yields one. To keep the denied flows of a log that gives them
     * counts of 0, turn those counts into NULL.
     */
    public FlowMapping sent(String flags, String packets, String bytes) {
        sent = new Traffic(flags, packets, bytes);
        return this;
    }

    /**
     * Sets what the destination sent, for a format that has both directions in one record. If either count is above 0,
     * the record yields a second row with the source and destination swapped.
     */
    public FlowMapping returned(String flags, String packets, String bytes) {
        returned = new Traffic(flags, packets, bytes);
        return this;
    }

    /**
     * Multiplies packets and bytes by the sampling rate, which is N if one packet in N was sampled. A rate of 0 or NULL
     * counts as 1. Do not call this if the log's counts are already scaled.
     */
    public FlowMapping sampledAt(String rate) {
        samplingRate = rate;
        return this;
    }

    /** Limits the view to the records for which the SQL condition is true. An absent condition keeps every record. */
    public FlowMapping where(String isFlow) {
        condition = isFlow;
        return this;
    }

    /**
     * Deduplicates a format that logs a flow at both of its ends. {@code text} is a text expression that identifies the
     * observer, such as an interface id. The view keeps the rows of the observer that saw more of the flow's bytes.
     */
    public FlowMapping observedBy(String text) {
        observer = text;
        return this;
    }

    /** Sets the text that ends the view's description in describe_hd, replacing any earlier remark. */
    public FlowMapping remark(String sentence) {
        remark = " " + sentence;
        return this;
    }

    /**
     * Sets a {@link #remark} that warns of duplicates in routers' exports. The view cannot remove them, because
     * different routers' samples of one flow cannot be matched with each other.
     */
    public FlowMapping warnOfDuplicateExporters() {
        return remark("A flow that passed through several exporters appears once for each of them.");
    }

    /**
     * Adds a note to every query result that reads the view. Use it for a caveat that could make an answer misleading.
     */
    public FlowMapping note(String sentence) {
        notes.add(sentence);
        return this;
    }

    /**
     * Returns the flow view of the dataset {@code name}. The view reads {@code table}, whose time column becomes ts, so
     * that a query's window applies to ts.
     */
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
        String end = table.lifetimeStartingAtTimeField()
                .map(lifetime -> asTimestamp(lifetime.start(), lifetime.endSql(FlowColumns.ROW + ".")))
                // Exporters write 0 for an unknown end time, so an end before the start becomes NULL.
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
        return FlowColumns.orElse(FlowColumns.combine("%s * greatest(%s, 1)", count, samplingRate), count);
    }

    /**
     * Returns the SELECT for one direction. A record with no counts, such as a denied flow, yields only a forward row.
     */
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
                        FlowColumns.orElse(condition, "true"),
                        hadPackets);
        return hasObservers ? ONE_OBSERVER.formatted(sql) : sql;
    }
}
