package io.hdmcp.sql;

import static io.hdmcp.failure.Code.INVALID_SQL;

import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Address;
import io.hdmcp.schema.Prefix;
import java.math.BigInteger;
import java.util.Set;

/** The SQL that works on addresses: macros for callers, over functions that the engine registers and callers may not name. */
public final class AddressFunctions {
    public static final String PRINT = "hd_print";
    public static final String NETWORK = "hd_network";
    public static final String FIRST = "hd_first";
    public static final String LAST = "hd_last";

    static final String TEXT = "hd_text";
    static final Set<String> TAKE_ADDRESS = Set.of(PRINT, NETWORK);
    static final Set<String> TAKE_PREFIX = Set.of(FIRST, LAST);

    /** The cast to UUID does nothing to an address, and lets {@link CastCheck} refuse anything else. */
    public static final String MACROS = """
            CREATE MACRO hd_text(addr) AS hd_print(addr::UUID::UHUGEINT);
            CREATE MACRO "<<="(addr, net) AS addr BETWEEN hd_first(net)::UUID AND hd_last(net)::UUID;
            CREATE MACRO ">>="(net, addr) AS addr <<= net;
            CREATE MACRO ip_prefix(addr, ipv4_length, ipv6_length := 64)
                AS hd_network(addr::UUID::UHUGEINT, ipv4_length, ipv6_length);
            """;

    private AddressFunctions() {}

    public static String print(BigInteger address) {
        return Address.of(address).toString();
    }

    public static String network(BigInteger address, long ipv4Length, long ipv6Length) {
        if (ipv4Length < 0 || ipv4Length > 32 || ipv6Length < 0 || ipv6Length > 128) {
            throw new Failure(
                    INVALID_SQL, "ip_prefix takes an IPv4 length of 0 to 32, then an IPv6 length of 0 to 128");
        }
        return Prefix.of(Address.of(address), (int) ipv4Length, (int) ipv6Length)
                .toString();
    }

    public static String first(String prefix) {
        return parsePrefix(prefix).first().carrier().toString();
    }

    public static String last(String prefix) {
        return parsePrefix(prefix).last().carrier().toString();
    }

    static Prefix parsePrefix(String text) {
        return Prefix.parse(text)
                .orElseThrow(() -> new Failure(
                        INVALID_SQL,
                        Failure.quote(text) + " is not a prefix. Write it like '10.0.0.0/8' or '2001:db8::/32'."));
    }
}
