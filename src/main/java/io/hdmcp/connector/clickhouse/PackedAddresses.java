package io.hdmcp.connector.clickhouse;

import static io.hdmcp.model.error.ErrorCode.REFUSED;

import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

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

    /** ClickHouse throws this text when it meets a value that could be either kind of address. */
    private static final String AMBIGUOUS = "hd-mcp: ambiguous address in ";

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

    /**
     * Whether a column's type and name suggest that it holds addresses. A name is not proof, so the column is read as
     * addresses only if address_columns lists it.
     */
    static boolean mayBeIn(ClickHouseTable.DeclaredColumn column) {
        return ColumnType.unwrapped(column.type()).equals("FixedString(16)")
                && column.name().matches("(?i).*(addr|address|ip|ipv?6|hop|src|dst)");
    }

    /**
     * Returns an SQL template that converts {@code %s} to the bytes of an IPv6 address. The column's {@code name} only
     * selects the rule and labels the error.
     */
    String bytesSql(String name) {
        if (etherTypeColumn.isEmpty()) {
            String message = majorVersion < FIRST_VERSION_WITH_THROW_MESSAGE
                    ? ""
                    : ", " + SqlQuoting.literal(AMBIGUOUS + name.replace("%", "") + ";");
            return ipv4Where("throwIf(ifNull(" + ENDS_IN_ZEROS + " AND " + IS_NOT_ZERO + ", 0)" + message + ")");
        }
        // The EtherType applies only to the source and destination. A router may report an IPv6 flow from an IPv4
        // address.
        return ipv4Where(ENDS_IN_ZEROS + " AND "
                + (name.matches("(?i).*(src|dst|source|dest).*")
                        ? "ifNull(" + etherTypeColumn.get() + ", 0) != " + ETHER_TYPE_IPV6
                        : IS_NOT_ZERO));
    }

    /** Explains the error, if it is the one that {@link #bytesSql} throws. */
    static Optional<Failure> refusalIn(ServerError error) {
        return Pattern.compile(AMBIGUOUS + "([^;]*);")
                .matcher(error.description)
                .results()
                .filter(found -> error.number == ServerError.THROWN_BY_STATEMENT)
                .findFirst()
                .map(
                        found -> new Failure(
                                REFUSED,
                                "Column " + Failure.quote(found.group(1))
                                        + " has a value that is either IPv4 in its first four bytes, as goflow2 stores it, or an IPv6 address such as 2001:db8::."
                                        + " Have the operator let hd-mcp's ClickHouse user see the table's etype column, or list a view that gives the column the type IPv6."));
    }

    private static String ipv4Where(String condition) {
        return "if(" + condition + ", " + MAPPED_FROM_FIRST_BYTES + ", %s)";
    }
}
