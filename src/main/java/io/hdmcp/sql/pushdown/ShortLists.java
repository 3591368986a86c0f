package io.hdmcp.sql.pushdown;

import static io.hdmcp.sql.pushdown.PlanOperators.child;
import static io.hdmcp.sql.pushdown.PlanOperators.typeOf;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.Json;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.Prefix;
import io.hdmcp.sql.parse.BoundPlan;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates the parts of a plan that are short lists: VALUES, unnest of a constant, and small tables. Each row is
 * returned as constant expressions. A list's own conditions are ignored, so the result may have more rows than the
 * list, but never fewer.
 */
public final class ShortLists {
    public static final int MAX_ROWS = 1000;

    /** Stands for a value that is not evaluated here. */
    private static final JsonNode UNKNOWN = Json.object().put("type", "UNKNOWN");

    /** The tables that have been fetched whole and have at most {@link #MAX_ROWS} rows. */
    public record Tables(List<Dataset> datasets, Function<String, List<List<@Nullable String>>> readTexts) {
        public static final Tables NONE = new Tables(List.of(), sql -> List.of());
    }

    private final Tables tables;
    private final JsonNode plans;

    ShortLists(JsonNode plans, Tables tables) {
        this.plans = plans;
        this.tables = tables;
    }

    /** Returns the operator's rows, or empty if the operator is not a short list. */
    Optional<List<List<JsonNode>>> rowsOf(JsonNode operator) {
        JsonNode expressions = operator.path("expressions");
        Optional<List<List<JsonNode>>> rows = switch (PlanOperators.dropsColumns(operator) ? "" : typeOf(operator)) {
            case "DUMMY_SCAN" -> Optional.of(List.of(List.of(UNKNOWN)));
            case "EXPRESSION_GET" ->
                flatMap(operator, input -> expressions.valueStream().map(row -> evaluateAll(row, input)));
            case "PROJECTION" -> flatMap(operator, input -> Stream.of(evaluateAll(expressions, input)));
            case "FILTER", "DISTINCT", "ORDER_BY", "LIMIT" -> rowsOf(child(operator, 0));
            case "UNION" ->
                operator.path("children")
                        .valueStream()
                        .map(this::rowsOf)
                        .reduce(
                                Optional.of(List.of()),
                                (one, other) -> one.flatMap(first -> other.map(second -> concat(first, second))));
            case "UNNEST" ->
                expressions.size() == 1 && expressions.at("/0/child").has("value")
                        ? flatMap(
                                operator,
                                input -> elementsOf(expressions.at("/0/child/value"))
                                        .map(element -> concat(input, List.of(element))))
                        : Optional.empty();
            case "CTE_REF" ->
                plans.findParents("ctename").stream()
                        .filter(cte -> typeOf(cte).equals("MATERIALIZED_CTE")
                                && cte.path("table_index").equals(operator.path("cte_index")))
                        .findFirst()
                        .flatMap(cte -> rowsOf(child(cte, 0)));
            case "GET" -> scan(operator);
            default -> Optional.empty();
        };
        return rows.filter(list -> list.size() <= MAX_ROWS);
    }

    private Optional<List<List<JsonNode>>> flatMap(
            JsonNode operator, Function<List<JsonNode>, Stream<List<JsonNode>>> outputsOfRow) {
        return rowsOf(child(operator, 0))
                .map(rows ->
                        rows.stream().flatMap(outputsOfRow).limit(MAX_ROWS + 1).toList());
    }

    private Optional<List<List<JsonNode>>> scan(JsonNode scan) {
        boolean unnestsConstant = BoundPlan.functionName(scan).equals("unnest")
                && scan.path("children").isEmpty()
                && scan.path("parameters").size() == 1
                && scan.path("column_indexes").findValuesAsText("index").equals(List.of("0"));
        if (unnestsConstant) {
            return Optional.of(
                    elementsOf(scan.at("/parameters/0")).map(List::of).toList());
        }
        return tables.datasets().stream()
                .filter(dataset -> PlanOperators.isScanOf(scan, dataset))
                .findFirst()
                .map(dataset -> {
                    List<Optional<Field>> columns = PlanOperators.fieldsOf(scan, dataset);
                    return tables
                            .readTexts()
                            .apply("SELECT COLUMNS(*)::VARCHAR FROM " + SqlNames.quoted(dataset.name()))
                            .stream()
                            .map(texts -> columns.stream()
                                    .map(column -> column.map(field -> constantOf(
                                                    field,
                                                    texts.get(dataset.fields().indexOf(field))))
                                            .orElse(UNKNOWN))
                                    .toList())
                            .toList();
                });
    }

    private static JsonNode constantOf(Field field, @Nullable String text) {
        if (text == null) {
            return constant(field.engineType(), Json.object().put("is_null", true));
        }
        return switch (field.sqlType()) {
            case ADDRESS -> Address.parse(text).map(ShortLists::constantOf).orElse(UNKNOWN);
            case BIGINT, HUGEINT -> constant("HUGEINT", Json.object().put("value", new BigInteger(text)));
            case VARCHAR -> constant("VARCHAR", Json.object().put("value", text));
            default -> UNKNOWN;
        };
    }

    /** DuckDB stores a UUID as a signed 128-bit number, offset by 2^127. */
    private static JsonNode constantOf(Address address) {
        return constant(
                SqlType.ADDRESS_STORAGE_TYPE,
                Json.object().put("value", address.number().subtract(BigInteger.ONE.shiftLeft(127))));
    }

    private static JsonNode constant(String type, ObjectNode value) {
        value.putObject("type").put("id", type);
        return Json.object().put("type", "VALUE_CONSTANT").set("value", value);
    }

    private static Stream<JsonNode> elementsOf(JsonNode list) {
        return new PlanConstant(list.path("type"), list)
                .elements().stream()
                        .map(element -> element.type().has("type_info")
                                ? UNKNOWN
                                : constant(
                                        element.type().path("id").asText(),
                                        element.valueNode().deepCopy()));
    }

    private static List<JsonNode> evaluateAll(JsonNode expressions, List<JsonNode> row) {
        return expressions
                .valueStream()
                .map(expression -> substitute(expression, row))
                .toList();
    }

    /**
     * Replaces the expression's column references with the row's values, and constant-folds the casts and prefix
     * functions that occur in joins on addresses.
     */
    static JsonNode substitute(JsonNode expression, List<JsonNode> row) {
        if (expression.path("type").asText().equals("BOUND_REF")) {
            int index = expression.path("index").asInt();
            return index < row.size() ? row.get(index) : UNKNOWN;
        }
        if (!expression.has("children")) {
            return expression.has("value") ? expression : UNKNOWN;
        }
        ObjectNode call = Json.object().setAll((ObjectNode) expression);
        call.putArray("children").addAll(evaluateAll(expression.path("children"), row));
        return PlanConstant.of(call.at("/children/0"))
                .flatMap(operand -> fold(new PlanValue.Expression(call, List.of()), operand))
                .orElse(call);
    }

    private static Optional<JsonNode> fold(PlanValue.Expression call, PlanConstant operand) {
        String from = operand.type().path("id").asText();
        boolean isAddressCast = call.isPlainCast() && call.resultType().equals(SqlType.ADDRESS_STORAGE_TYPE);
        boolean isPrefixEnd = call.name().matches("hd_first|hd_last");
        if (operand.isNull()
                ? call.isPlainCast() || isPrefixEnd
                : call.isPlainCast() && Stream.of(from, call.resultType()).allMatch(PlanConstant::isInteger)) {
            return Optional.of(call.node().at("/children/0"));
        }
        if (!from.equals("VARCHAR") || !(isAddressCast || isPrefixEnd)) {
            return Optional.empty();
        }
        return (isAddressCast
                        ? Address.parse(operand.text())
                        : Prefix.parse(operand.text())
                                .map(prefix -> call.name().equals("hd_first") ? prefix.first() : prefix.last()))
                .map(ShortLists::constantOf);
    }

    static <T> List<T> concat(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
