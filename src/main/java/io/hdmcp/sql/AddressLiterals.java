package io.hdmcp.sql;

import static io.hdmcp.failure.Code.INVALID_SQL;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Address;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Field;
import io.hdmcp.schema.Names;
import io.hdmcp.schema.Prefix;
import io.hdmcp.schema.SqlType;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Spells an address literal as the engine holds the address or the integer that it meets. */
final class AddressLiterals {
    private static final Set<String> INTEGERS = Set.of("BIGINT", "HUGEINT", "UHUGEINT", "BIGNUM");

    private final List<Dataset> datasets;

    AddressLiterals(List<Dataset> datasets) {
        this.datasets = datasets;
    }

    /**
     * The new text, or nothing to leave it alone.
     *
     * @param types every type that the literal is used as
     * @param enclosing the expression that it stands in
     */
    Optional<String> translate(String text, Set<String> types, JsonNode enclosing) {
        if (types.isEmpty()) {
            return Optional.empty();
        }
        if (types.equals(Set.of(SqlType.ADDRESS_CARRIER))) {
            return Optional.of(address(text).carrier().toString());
        }
        if (INTEGERS.containsAll(types)) {
            return Address.parse(text).map(address -> asInteger(address, text, enclosing));
        }
        return Optional.empty();
    }

    private static Address address(String text) {
        return Address.parse(text)
                .orElseThrow(() -> new Failure(
                        INVALID_SQL,
                        Prefix.parse(text).isPresent()
                                ? Failure.quote(text) + " is a prefix, not one address. Write addr <<= "
                                        + Failure.quote(text) + "."
                                : Failure.quote(text)
                                        + " is not an IP address. Write it like '10.0.0.1' or '2001:db8::1'."));
    }

    private String asInteger(Address address, String text, JsonNode enclosing) {
        boolean ipv6 = text.contains(":");
        String number = ipv6 ? address.number().toString() : Long.toString(address.ipv4Number());
        // A narrower or signed column could only hold the address in some other form, and would silently not match.
        List<Field> columns = columnsIn(enclosing);
        if (columns.isEmpty()
                || !columns.stream().allMatch(field -> field.type().holdsUnsigned(ipv6 ? 128 : 32))) {
            throw new Failure(
                    INVALID_SQL,
                    "The address " + Failure.quote(text) + " meets a number that is not a column wide enough to hold"
                            + " it. Compare it with an address column, or write it as the number " + number + ".");
        }
        return number;
    }

    private List<Field> columnsIn(JsonNode expression) {
        Set<String> names = new HashSet<>();
        SyntaxTree.forEachObject(expression, node -> {
            JsonNode parts = node.path("column_names");
            names.add(Names.key(parts.path(parts.size() - 1).asText()));
        });
        return datasets.stream()
                .flatMap(dataset -> dataset.fields().stream())
                .filter(field -> names.contains(Names.key(field.name())))
                .toList();
    }
}
