package io.hdmcp.engine;

import static io.hdmcp.engine.capi.Type.ADDRESS;
import static io.hdmcp.engine.capi.Type.BIGINT;
import static io.hdmcp.engine.capi.Type.HUGEINT;
import static io.hdmcp.engine.capi.Type.UHUGEINT;
import static io.hdmcp.engine.capi.Type.VARCHAR;

import io.hdmcp.engine.capi.Registry;
import io.hdmcp.engine.capi.Type;
import io.hdmcp.schema.Address;
import io.hdmcp.schema.AddressRules;
import java.math.BigInteger;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongBinaryOperator;

/**
 * Turns DuckDB's UUID into an address type, by replacing its casts and giving it operators. The engine then follows
 * addresses through any query by itself.
 */
final class AddressType {
    // Dearer than any cast of DuckDB's own, so SQL without addresses binds as ever. Text that meets an address becomes
    // one, and not the other way round, because two spellings can be one address.
    static final long TO_ADDRESS_COST = 1000;
    private static final long TO_TEXT_COST = 3000;

    /** {@code hd_like} gives only a type: an integer column is compared with a prefix's ends as numbers. */
    static final String MACROS = """
            CREATE MACRO "<<="(addr, net) AS addr
                BETWEEN cast_to_type(hd_first(net), hd_like(addr)) AND cast_to_type(hd_last(net), hd_like(addr));
            CREATE MACRO ">>="(net, addr) AS addr <<= net;
            CREATE MACRO ip_prefix(addr, ipv4_length, ipv6_length := 64) AS hd_network(addr, ipv4_length, ipv6_length);
            CREATE MACRO host(addr) AS addr::UUID::VARCHAR;
            """;

    private AddressType() {}

    static void register(Registry registry) {
        addCasts(registry);
        addOperators(registry);
        addFunctions(registry);
    }

    private static void addCasts(Registry registry) {
        registry.registerCast(ADDRESS, VARCHAR, TO_TEXT_COST, Address::toString);
        registry.registerCast(VARCHAR, ADDRESS, TO_ADDRESS_COST, AddressRules::parse);
        for (Type<BigInteger> integer : Type.INTEGERS) {
            registry.registerCast(integer, ADDRESS, TO_ADDRESS_COST, AddressRules::ofNumber);
            registry.registerCast(
                    ADDRESS,
                    integer,
                    Registry.EXPLICIT_CAST_COST,
                    address -> BigInteger.valueOf(AddressRules.ipv4Number(address)));
        }
        registry.registerCast(UHUGEINT, ADDRESS, TO_ADDRESS_COST, AddressRules::ofWideNumber);
        registry.registerCast(ADDRESS, UHUGEINT, Registry.EXPLICIT_CAST_COST, AddressRules::number);
    }

    /** They take HUGEINT so that DuckDB's own, for BIGINT, is the better match for {@code bytes + '5'}. */
    private static void addOperators(Registry registry) {
        Map<String, LongBinaryOperator> masks =
                Map.of("&", (a, b) -> a & b, "|", (a, b) -> a | b, "xor", (a, b) -> a ^ b);
        masks.forEach((name, bits) -> {
            registry.registerFunction(
                    name, ADDRESS, ADDRESS, ADDRESS, (address, mask) -> AddressRules.mask(address, mask, bits));
            registry.registerFunction(
                    name,
                    ADDRESS,
                    VARCHAR,
                    ADDRESS,
                    (address, mask) -> AddressRules.mask(address, AddressRules.parse(mask), bits));
            registry.registerFunction(
                    name, ADDRESS, HUGEINT, ADDRESS, (address, mask) -> AddressRules.mask(address, mask, bits));
            registry.registerFunction(
                    name, ADDRESS, UHUGEINT, ADDRESS, (address, mask) -> AddressRules.mask(address, mask, bits));
            registry.registerFunction(
                    name, HUGEINT, ADDRESS, ADDRESS, (mask, address) -> AddressRules.mask(address, mask, bits));
        });
        registry.registerFunction("+", ADDRESS, HUGEINT, ADDRESS, AddressRules::plus);
        registry.registerFunction(
                "-", ADDRESS, HUGEINT, ADDRESS, (address, step) -> AddressRules.plus(address, step.negate()));
        registry.registerFunction("-", ADDRESS, ADDRESS, HUGEINT, AddressRules::distance);
        registry.registerFunction(
                "-", ADDRESS, VARCHAR, HUGEINT, (to, from) -> AddressRules.distance(to, AddressRules.parse(from)));
        registry.registerFunction(">>", ADDRESS, BIGINT, BIGINT, AddressRules::shiftRight);
        registry.registerFunction(
                "<<",
                ADDRESS,
                VARCHAR,
                Type.BOOLEAN,
                (address, net) -> AddressRules.prefix(net).contains(address));
        registry.registerFunction(
                "//",
                ADDRESS,
                BIGINT,
                BIGINT,
                (address, by) -> AddressRules.ipv4Number(address) / AddressRules.divisor(by));
        registry.registerFunction(
                "%",
                ADDRESS, BIGINT, BIGINT, (address, by) -> AddressRules.ipv4Number(address) % AddressRules.divisor(by));
    }

    private static void addFunctions(Registry registry) {
        registry.registerFunction(
                "hd_first", VARCHAR, ADDRESS, net -> AddressRules.prefix(net).first());
        registry.registerFunction(
                "hd_last", VARCHAR, ADDRESS, net -> AddressRules.prefix(net).last());
        registry.registerFunction("hd_network", ADDRESS, BIGINT, BIGINT, VARCHAR, AddressRules::network);
        registry.registerFunction("ip_number", ADDRESS, UHUGEINT, AddressRules::number);
        // Without these, the digits would be those of the address's text.
        Map.of("hex", 16, "to_hex", 16, "bin", 2, "to_binary", 2)
                .forEach((name, radix) -> registry.registerFunction(
                        name,
                        ADDRESS,
                        VARCHAR,
                        address -> AddressRules.number(address).toString(radix).toUpperCase(Locale.ROOT)));
        registry.registerFunction("family", ADDRESS, BIGINT, address -> address.isIpv4() ? 4L : 6L);
        registry.registerFunction("hd_like", ADDRESS, ADDRESS, Function.identity());
        registry.registerFunction("hd_like", VARCHAR, ADDRESS, AddressRules::parse);
        registry.registerFunction("hd_like", BIGINT, BIGINT, Function.identity());
        registry.registerFunction("hd_like", HUGEINT, HUGEINT, Function.identity());
        registry.registerFunction("hd_like", UHUGEINT, UHUGEINT, Function.identity());
    }
}
