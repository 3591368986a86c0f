package io.hdmcp.connector.clickhouse;

import io.hdmcp.model.SqlNames;
import java.util.List;
import java.util.Optional;

/**
 * Reads addresses from FixedString(16) columns. Most collectors store IPv4 as ::ffff:a.b.c.d. goflow2 stores it in the
 * first four bytes, where 10.0.0.1 would be read as a00:1::, and tells the families apart by the flow's EtherType.
 */
final class PackedAddresses {
    private static final int ETHER_TYPE_IPV6 = 0x86dd;
    private static final int FIRST_VERSION_WITH_THROW_MESSAGE = 20;

    private static final String ENDS_IN_ZEROS = "substring(%s, 5, 12) = unhex('000000000000000000000000')";
    private static final String IS_NOT_ZERO = "reinterpretAsUInt32(%s) != 0";
    private static final String MAPPED_FROM_FIRST_BYTES =
            "toFixedString(concat(unhex('00000000000000000000ffff'), substring(%s, 1, 4)), 16)";

    /** No IPv6 address has been allocated with such a first byte. */
    private static final String IS_UNALLOCATED =
            "(reinterpretAsUInt8(%s) BETWEEN 2 AND 31 OR reinterpretAsUInt8(%s) BETWEEN 64 AND 251)";

    private static final String UNKNOWN_LAYOUT =
            "An address column holds IPv4 in its first four bytes, as goflow2 stores it. The table must also show its etype column";

    private final Optional<String> etherTypeColumn;
    private final int majorVersion;

    PackedAddresses(List<ClickHouseTable.DeclaredColumn> columns, int majorVersion) {
        this.majorVersion = majorVersion;
        this.etherTypeColumn = columns.stream()
                .filter(column -> SqlNames.foldCase(column.name()).equals("etype")
                        && ColumnType.unwrapped(column.type()).matches("U?Int\\d+"))
                .map(column -> SqlQuoting.identifier(column.name()))
                .findFirst();
    }

    static boolean mayBeIn(ClickHouseTable.DeclaredColumn column) {
        return ColumnType.unwrapped(column.type()).equals("FixedString(16)")
                && column.name().matches("(?i).*(addr|address|ip|ipv?6|hop|src|dst)");
    }

    /** SQL for the IPv6 bytes of the column {@code %s}, which has this name. */
    String bytesSql(String name) {
        if (etherTypeColumn.isEmpty()) {
            String message =
                    majorVersion < FIRST_VERSION_WITH_THROW_MESSAGE ? "" : ", " + SqlQuoting.literal(UNKNOWN_LAYOUT);
            return ipv4Where("throwIf(ifNull(" + ENDS_IN_ZEROS + " AND " + IS_UNALLOCATED + ", 0)" + message + ")");
        }
        // The EtherType describes the flow's two ends. A router may report an IPv6 flow from an IPv4 address.
        return ipv4Where(ENDS_IN_ZEROS + " AND "
                + (name.matches("(?i).*(src|dst|source|dest).*")
                        ? "ifNull(" + etherTypeColumn.get() + ", 0) != " + ETHER_TYPE_IPV6
                        : IS_NOT_ZERO));
    }

    private static String ipv4Where(String condition) {
        return "if(" + condition + ", " + MAPPED_FROM_FIRST_BYTES + ", %s)";
    }
}
