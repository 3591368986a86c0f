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
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Puts a string literal into the spelling that the engine reads rightly as the type that it meets. */
final class Literals {
    private static final Set<String> INTEGERS = Set.of("BIGINT", "HUGEINT", "UHUGEINT", "BIGNUM");
    private static final Pattern TIME_WITH_OFFSET =
            Pattern.compile("\\s*(\\S+?)[T ]\\s*(\\d+:[\\d:.]+)\\s*(?:UTC)?([+-][\\d:]+)\\s*");

    private final List<Dataset> datasets;

    Literals(List<Dataset> datasets) {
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
        if (types.stream().allMatch(Literals::isTimestampWithoutZone)) {
            return inUtc(text);
        }
        return Optional.empty();
    }

    static boolean isTimestampWithoutZone(String type) {
        return type.startsWith("TIMESTAMP") && !type.contains("ZONE") && !type.contains("TZ");
    }

    static boolean hasOffset(String text) {
        return TIME_WITH_OFFSET.matcher(text).matches();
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

    /** DuckDB drops the offset when it reads a TIMESTAMP. */
    private static Optional<String> inUtc(String text) {
        Matcher parts = TIME_WITH_OFFSET.matcher(text);
        if (!parts.matches()) {
            return Optional.empty();
        }
        try {
            LocalDateTime local = LocalDate.parse(parts.group(1)).atTime(LocalTime.parse(parts.group(2)));
            return Optional.of(local.toInstant(ZoneOffset.of(parts.group(3))).toString());
        } catch (DateTimeException unreadable) {
            throw new Failure(
                    INVALID_SQL,
                    Failure.quote(text) + " is not an ISO 8601 time. Write it like '2026-01-01T02:00:00+02:00'.");
        }
    }
}
