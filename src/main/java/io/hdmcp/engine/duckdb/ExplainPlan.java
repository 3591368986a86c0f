package io.hdmcp.engine.duckdb;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.address.Address;
import io.hdmcp.sql.parse.SqlErrors;
import java.io.IOException;
import java.io.Serializable;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A query plan as text: one operator per line, indented under the operator that consumes its rows. The plan of an
 * actual run also has row counts and timings.
 */
public record ExplainPlan(List<String> lines) implements Serializable {
    private static final int MAX_LINES = 100;
    private static final int MAX_LINE_CHARACTERS = 240;
    private static final Set<String> HIDDEN_OPERATORS = Set.of("RESULT_COLLECTOR", "EXPLAIN_ANALYZE");
    private static final Set<String> SHOWN_DETAILS = Set.of(
            "Table",
            "Function",
            "Filters",
            "Expression",
            "Join Type",
            "Conditions",
            "Groups",
            "Aggregates",
            "Order By",
            "Top");
    private static final Pattern UUID_LITERAL = Pattern.compile("'([0-9a-f-]{36})'::UUID");

    /**
     * Reads DuckDB's JSON plan. {@code datasetOfFiles} maps a scan's files to a table name, because segment paths must
     * not be shown.
     */
    static ExplainPlan read(ResultSet explained, Function<String, Optional<String>> datasetOfFiles)
            throws SQLException, IOException {
        explained.next();
        JsonNode plan = Json.parse(explained.getString("explain_value"));
        for (JsonNode scan : plan.findParents("Filename(s)")) {
            ObjectNode details = ((ObjectNode) scan).deepCopy().without("Function");
            ((ObjectNode) scan)
                    .removeAll()
                    .put(
                            "Table",
                            datasetOfFiles
                                    .apply(details.get("Filename(s)").toString())
                                    .orElse(""))
                    .setAll(details);
        }
        List<String> lines = new ArrayList<>();
        add(plan.isArray() ? plan : plan.path("operator"), "", lines);
        return new ExplainPlan(
                lines.size() > MAX_LINES
                        ? Stream.concat(lines.stream().limit(MAX_LINES), Stream.of("...[cut]"))
                                .toList()
                        : lines);
    }

    private static void add(JsonNode operators, String indent, List<String> lines) {
        for (JsonNode operator : operators) {
            String name = operator.path("name").asText(operator.path("type").asText());
            if (!HIDDEN_OPERATORS.contains(name)) {
                lines.add(indent + name + measurements(operator) + details(operator.path("extra_info")));
            }
            add(operator.path("children"), HIDDEN_OPERATORS.contains(name) ? indent : indent + "  ", lines);
        }
    }

    private static String measurements(JsonNode operator) {
        return operator.has("timing")
                ? String.format(
                        Locale.ROOT,
                        " (%d rows, %.1f ms)",
                        operator.path("intermediate_rows").asLong(),
                        operator.path("timing").asDouble() * 1000)
                : "";
    }

    private static String details(JsonNode info) {
        String text = info.propertyStream()
                .filter(detail -> SHOWN_DETAILS.contains(detail.getKey()))
                .map(detail -> " " + detail.getKey() + ": "
                        + (detail.getValue().isArray()
                                ? detail.getValue()
                                        .valueStream()
                                        .map(JsonNode::asText)
                                        .collect(joining(", "))
                                : detail.getValue().asText()))
                .collect(joining(";"))
                .replace("hd_network", "ip_prefix")
                .replaceAll("Table: \"?temp\"?\\.main\\.", "Table: ");
        String shown = SqlErrors.withAddressTypeName(
                UUID_LITERAL.matcher(text).replaceAll(uuid -> "'" + Address.of(UUID.fromString(uuid.group(1))) + "'"));
        return shown.length() > MAX_LINE_CHARACTERS
                ? shown.substring(0, shown.offsetByCodePoints(MAX_LINE_CHARACTERS, -1)) + "...[cut]"
                : shown;
    }
}
