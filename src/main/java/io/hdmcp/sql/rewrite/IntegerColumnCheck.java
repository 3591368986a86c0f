package io.hdmcp.sql.rewrite;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.address.Address;
import io.hdmcp.model.error.Failure;
import io.hdmcp.sql.parse.SyntaxTree;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * Decides whether an address may be compared with the integer columns of an expression. A narrow or signed column
 * cannot store the address as its plain number, so the comparison would silently fail to match.
 */
final class IntegerColumnCheck {
    private final List<Field> fields;

    /** Cached because a long IN list looks up the same expression thousands of times. */
    private final IdentityHashMap<JsonNode, List<Field>> fieldsByExpression = new IdentityHashMap<>();

    IntegerColumnCheck(List<Dataset> datasets) {
        this.fields =
                datasets.stream().flatMap(dataset -> dataset.fields().stream()).toList();
    }

    /**
     * Returns the address as a decimal number, for comparison with an integer in {@code expression}. Throws if the
     * expression's columns cannot hold an address.
     */
    String numberOf(Address address, String text, JsonNode expression) {
        boolean ipv6 = text.contains(":");
        String number = ipv6 ? address.number().toString() : Long.toString(address.ipv4Number());
        // An expression that names no field may use an alias, which could refer to any column.
        List<Field> candidates = fieldsNamedIn(expression).isEmpty() ? fields : fieldsNamedIn(expression);
        if (!canHoldAddresses(candidates, ipv6)) {
            throw tooNarrow(text, ", or write it as the number " + number);
        }
        return number;
    }

    void checkPrefix(String prefix, JsonNode expression) {
        List<Field> columns = fieldsNamedIn(expression);
        if (!columns.isEmpty()
                && columns.stream().allMatch(field -> field.type().isInteger())
                && !canHoldAddresses(columns, prefix.contains(":"))) {
            throw tooNarrow(prefix, "");
        }
    }

    private static boolean canHoldAddresses(List<Field> columns, boolean ipv6) {
        FieldType signedOfThatWidth = ipv6 ? FieldType.INT128 : FieldType.INT32;
        return columns.stream()
                        .anyMatch(field -> field.type().holdsUnsigned(ipv6 ? 128 : 32)
                                || (!ipv6 && field.sqlType() == SqlType.ADDRESS))
                && columns.stream().noneMatch(field -> field.type() == signedOfThatWidth);
    }

    private List<Field> fieldsNamedIn(JsonNode expression) {
        return fieldsByExpression.computeIfAbsent(expression, first -> {
            Set<String> names = SyntaxTree.columnNamesIn(expression);
            return fields.stream()
                    .filter(field -> names.contains(SqlNames.foldCase(field.name())))
                    .toList();
        });
    }

    private static Failure tooNarrow(String text, String alternative) {
        return new Failure(
                INVALID_SQL,
                Failure.quote(text)
                        + " is compared with a number, but not with an integer column that is wide enough to hold an address."
                        + " Compare it with an address column" + alternative
                        + ". The operator can list a column in address_columns.");
    }
}
