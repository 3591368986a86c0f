package io.hdmcp.connector.hd;

import io.hdmcp.connector.Catalog;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.error.Failure;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Gives an address type to the integer columns that a Proxy's {@code address_columns} setting lists. */
final class AddressColumns {
    private AddressColumns() {}

    /**
     * Converts the {@code listed} columns, each written as {@code dataset.column}. An entry that names no suitable
     * column is ignored with a warning.
     */
    static Catalog apply(Catalog catalog, List<String> listed) {
        Set<String> wanted = listed.stream().map(SqlNames::foldCase).collect(Collectors.toSet());
        Set<String> found = new HashSet<>();
        List<Dataset> datasets = catalog.datasets().stream()
                .map(dataset -> dataset.withFields(dataset.fields().stream()
                        .map(field -> {
                            String key = SqlNames.foldCase(dataset.name() + "." + field.name());
                            boolean converts =
                                    wanted.contains(key) && canHoldAddress(field) && !field.equals(dataset.timeField());
                            if (converts) {
                                found.add(key);
                            }
                            return converts ? asAddress(field) : field;
                        })
                        .toList()))
                .toList();
        List<String> warnings = listed.stream()
                .filter(name -> !found.contains(SqlNames.foldCase(name)))
                .map(name -> "address_columns lists " + Failure.quote(name)
                        + ", which is not an integer column of 32, 64 or 128 bits, so it is ignored.")
                .toList();
        return new Catalog(datasets, catalog.unusable(), warnings, catalog.notes());
    }

    private static boolean canHoldAddress(Field field) {
        return field.sqlType() == SqlType.ADDRESS
                || (field.type().isInteger()
                        && !field.isTimestamp()
                        && Set.of(4, 8, 16).contains(field.bytes()));
    }

    /** Reinterprets an integer field as an address. Signedness does not matter, because only the bits are used. */
    private static Field asAddress(Field field) {
        return new Field(
                field.name(),
                field.bytes() == 16 ? FieldType.IPV6 : FieldType.IPV4,
                field.position(),
                field.bytes(),
                field.nullBit(),
                null,
                field.description());
    }
}
