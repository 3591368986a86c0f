package io.hdmcp.connector.flows;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;
import static java.util.stream.Collectors.joining;

import io.hdmcp.connector.Catalog;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.RecordLayoutBuilder;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.View;
import io.hdmcp.model.error.Failure;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The columns that every flow view has, and the choice of the table that a named query reads as {@code flows}. */
public final class StandardFlows {
    public static final String TABLE = "flows";
    static final List<Field> COLUMNS = columns();

    private StandardFlows() {}

    private static List<Field> columns() {
        RecordLayoutBuilder layout = new RecordLayoutBuilder(0);
        layout.add(
                "ts",
                FieldType.TIMESTAMP,
                "When the flow began, or when it was logged if its start is unknown. The window applies to it.");
        layout.add("end_ts", FieldType.TIMESTAMP, "When it ended.");
        layout.add("src", FieldType.IPV6, "The sender of this direction.");
        layout.add("dst", FieldType.IPV6, "");
        layout.add("src_port", FieldType.INT64, "");
        layout.add("dst_port", FieldType.INT64, "");
        layout.add("protocol", FieldType.INT64, "6 TCP, 17 UDP, 1 ICMP, 58 ICMPv6.");
        layout.add("tcp_flags", FieldType.INT64, "A sum of 1 FIN, 2 SYN, 4 RST, 8 PSH and 16 ACK.");
        layout.add("packets", FieldType.INT64, "");
        layout.add("bytes", FieldType.INT64, "");
        return layout.dataset("", "", null, 0).fields();
    }

    /**
     * Returns the view that a named query reads as {@link #TABLE}.
     *
     * @param name the dataset or view to read. If it is empty, the one named "flows" is read or, failing that, the only
     *     source of flows in the catalog
     * @param views the operator's views, followed by the catalog's
     */
    public static View choose(String name, Catalog catalog, List<View> views) {
        List<String> choices = Stream.concat(
                        catalog.flowViews().stream().map(View::name),
                        catalog.datasets().stream()
                                .filter(dataset -> isStandard(dataset)
                                        && find(views, dataset.name() + View.FLOWS_SUFFIX)
                                                .isEmpty())
                                .map(Dataset::name))
                .toList();
        return (name.isEmpty()
                        ? resolve(TABLE, catalog, views)
                                .or(() -> choices.size() == 1
                                        ? resolve(choices.get(0), catalog, views)
                                        : Optional.empty())
                        : resolve(name, catalog, views))
                .orElseThrow(() -> new Failure(
                        INVALID_ARGUMENT,
                        choices.isEmpty()
                                ? "This query needs flows, but no usable dataset has a flow view or the columns ts, src, dst and bytes. Call describe_hd."
                                : (name.isEmpty()
                                                ? "This query needs to know which flows to read."
                                                : Failure.quote(name) + " has no flows.")
                                        + " Pass one of these as dataset: " + String.join(", ", choices) + "."));
    }

    private static Optional<View> resolve(String name, Catalog catalog, List<View> views) {
        return find(views, name)
                .or(() -> find(views, name + View.FLOWS_SUFFIX))
                .map(view -> reading("*", view.name()))
                .or(() -> catalog.find(name)
                        .filter(dataset -> new FlowColumns(dataset).has("src"))
                        .map(dataset -> reading("*" + nullsForLacking(dataset), dataset.name())));
    }

    /**
     * Returns a NULL select item for each optional column that the dataset lacks. The built-in named queries answer
     * correctly without these columns.
     */
    private static String nullsForLacking(Dataset dataset) {
        return COLUMNS.stream()
                .filter(column -> column.name().matches("end_ts|tcp_flags|packets")
                        && !new FlowColumns(dataset).has(column.name()))
                .map(column -> ", NULL::" + column.typeName() + " AS " + column.name())
                .collect(joining());
    }

    private static Optional<View> find(List<View> views, String name) {
        return views.stream().filter(view -> view.isNamed(name)).findFirst();
    }

    private static View reading(String columns, String table) {
        return new View(TABLE, "", "SELECT " + columns + " FROM " + SqlNames.quoted(table), null);
    }

    private static boolean isStandard(Dataset dataset) {
        return Stream.of("ts", "src", "dst", "bytes").allMatch(new FlowColumns(dataset)::has);
    }
}
