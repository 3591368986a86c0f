package io.hdmcp.engine.address;

import static io.hdmcp.engine.address.NativeType.ADDRESS;
import static io.hdmcp.engine.address.NativeType.BIGINT;
import static io.hdmcp.engine.address.NativeType.HUGEINT;
import static io.hdmcp.engine.address.NativeType.UHUGEINT;
import static io.hdmcp.engine.address.NativeType.VARCHAR;

import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.AddressOperations;
import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongBinaryOperator;

/**
 * Turns DuckDB's UUID into an IP address type, by replacing its casts and adding operators. DuckDB's own type system
 * then tracks addresses through any query.
 */
public final class AddressType {
    // These costs exceed those of DuckDB's own casts, so SQL without addresses binds as usual. Where text and an
    // address are combined, the text is cast to an address, because two different texts can be the same address.
    public static final long TO_ADDRESS_COST = 1000;
    private static final long TO_TEXT_COST = 3000;

    /** {@code hd_like} only selects a type, so that an integer column is compared with a prefix's bounds as numbers. */
    public static final String MACROS = """
            CREATE MACRO "<<="(addr, net) AS addr
                BETWEEN cast_to_type(hd_first(net), hd_like(addr)) AND cast_to_type(hd_last(net), hd_like(addr));
            CREATE MACRO ">>="(net, addr) AS addr <<= net;
            CREATE MACRO ip_prefix(addr, ipv4_length, ipv6_length := 64) AS hd_network(addr, hd_length(ipv4_length, 32), hd_length(ipv6_length, 128));
            CREATE MACRO host(addr) AS addr::UUID::VARCHAR;
            CREATE MACRO is_private(addr) AS addr::UUID <<= '10.0.0.0/8' OR addr::UUID <<= '172.16.0.0/12' OR addr::UUID <<= '192.168.0.0/16'
              OR addr::UUID <<= '100.64.0.0/10' OR addr::UUID <<= '169.254.0.0/16' OR addr::UUID <<= '127.0.0.0/8'
              OR addr::UUID <<= 'fc00::/7' OR addr::UUID <<= 'fe80::/10' OR addr::UUID <<= '::1';
            """;

    private AddressType() {}

    public static void register(FunctionRegistry registry) {
        addCasts(registry);
        addOperators(registry);
        addFunctions(registry);
    }

    private static void addCasts(FunctionRegistry registry) {
        registry.registerCast(ADDRESS, NativeType.PREPARED_TEXT, TO_TEXT_COST, AddressTexts::of);
        registry.registerCast(VARCHAR, ADDRESS, TO_ADDRESS_COST, AddressOperations::parse);
        for (NativeType<BigInteger> integer : NativeType.INTEGERS) {
            registry.registerCast(integer, ADDRESS, TO_ADDRESS_COST, AddressOperations::ofNumber);
            registry.registerCast(
                    ADDRESS,
                    integer,
                    FunctionRegistry.EXPLICIT_CAST_COST,
                    address -> BigInteger.valueOf(AddressOperations.ipv4Number(address)));
        }
        registry.registerCast(UHUGEINT, ADDRESS, TO_ADDRESS_COST, AddressOperations::ofWideNumber);
        registry.registerCast(ADDRESS, UHUGEINT, FunctionRegistry.EXPLICIT_CAST_COST, AddressOperations::number);
    }

    /**
     * Integer operands are declared as HUGEINT, so that DuckDB's own BIGINT operator remains the best match for
     * {@code bytes + '5'}.
     */
    private static void addOperators(FunctionRegistry registry) {
        Map<String, LongBinaryOperator> masks =
                Map.of("&", (a, b) -> a & b, "|", (a, b) -> a | b, "xor", (a, b) -> a ^ b);
        masks.forEach((name, bits) -> {
            registry.registerFunction(
                    name, ADDRESS, ADDRESS, ADDRESS, (address, mask) -> AddressOperations.mask(address, mask, bits));
            registry.registerFunction(
                    name,
                    ADDRESS,
                    VARCHAR,
                    ADDRESS,
                    (address, mask) -> AddressOperations.mask(address, AddressOperations.parse(mask), bits));
            registry.registerFunction(
                    name, ADDRESS, HUGEINT, ADDRESS, (address, mask) -> AddressOperations.mask(address, mask, bits));
            registry.registerFunction(
                    name, ADDRESS, UHUGEINT, ADDRESS, (address, mask) -> AddressOperations.mask(address, mask, bits));
            registry.registerFunction(
                    name, HUGEINT, ADDRESS, ADDRESS, (mask, address) -> AddressOperations.mask(address, mask, bits));
        });
        registry.registerFunction("+", ADDRESS, HUGEINT, ADDRESS, AddressOperations::plus);
        registry.registerFunction(
                "-", ADDRESS, HUGEINT, ADDRESS, (address, step) -> AddressOperations.plus(address, step.negate()));
        registry.registerFunction("-", ADDRESS, ADDRESS, HUGEINT, AddressOperations::distance);
        registry.registerFunction(
                "-",
                ADDRESS,
                VARCHAR,
                HUGEINT,
                (to, from) -> AddressOperations.distance(to, AddressOperations.parse(from)));
        registry.registerFunction(">>", ADDRESS, BIGINT, BIGINT, AddressOperations::shiftRight);
        registry.registerFunction(
                "<<",
                ADDRESS,
                VARCHAR,
                NativeType.BOOLEAN,
                (address, net) -> AddressOperations.prefix(net).contains(address));
        registry.registerFunction(
                "//",
                ADDRESS,
                BIGINT,
                BIGINT,
                (address, by) -> AddressOperations.ipv4Number(address) / AddressOperations.divisor(by));
        registry.registerFunction(
                "%",
                ADDRESS,
                BIGINT,
                BIGINT,
                (address, by) -> AddressOperations.ipv4Number(address) % AddressOperations.divisor(by));
    }

    private static void addFunctions(FunctionRegistry registry) {
        registry.registerFunction(
                "hd_first",
                VARCHAR,
                ADDRESS,
                net -> AddressOperations.prefix(net).first());
        registry.registerFunction(
                "hd_last",
                VARCHAR,
                ADDRESS,
                net -> AddressOperations.prefix(net).last());
        // hd_length checks the prefix lengths separately, so that hd_network can be declared infallible.
        registry.registerFunction("hd_length", BIGINT, BIGINT, BIGINT, AddressOperations::prefixLength);
        registry.registerInfallible(
                "hd_network",
                new InfallibleFunction(List.of("UUID", "BIGINT", "BIGINT"), VARCHAR, AddressType::writeNetworks));
        registry.registerFunction("ip_number", ADDRESS, UHUGEINT, AddressOperations::number);
        // Without these overloads, hex() and bin() would encode the characters of the address's text, not its number.
        Map.of("hex", 16, "to_hex", 16, "bin", 2, "to_binary", 2)
                .forEach((name, radix) -> registry.registerFunction(
                        name,
                        ADDRESS,
                        VARCHAR,
                        address -> AddressOperations.number(address)
                                .toString(radix)
                                .toUpperCase(Locale.ROOT)));
        registry.registerInfallible(
                "family",
                InfallibleFunction.of(
                        List.of("UUID"), BIGINT, (in, row) -> in[0].address(row).isIpv4() ? 4L : 6L));
        registry.registerInfallible(
                "try_address",
                InfallibleFunction.of(
                        List.of("VARCHAR"),
                        ADDRESS,
                        (in, row) -> Address.parse(in[0].text(row)).orElse(null)));
        registry.registerFunction("masklen", VARCHAR, BIGINT, net ->
                (long) AddressOperations.prefixOfAnyFamily(net).length());
        registry.registerFunction("hd_like", ADDRESS, ADDRESS, Function.identity());
        registry.registerFunction("hd_like", VARCHAR, ADDRESS, AddressOperations::parse);
        registry.registerFunction("hd_like", BIGINT, BIGINT, Function.identity());
        registry.registerFunction("hd_like", HUGEINT, HUGEINT, Function.identity());
        registry.registerFunction("hd_like", UHUGEINT, UHUGEINT, Function.identity());
    }

    private static void writeNetworks(VectorView[] in, NativeVector out, int rows) {
        VectorView addresses = in[0];
        VectorView ipv4Lengths = in[1];
        VectorView ipv6Lengths = in[2];
        for (int row = 0; row < rows; row++) {
            if (addresses.isNull(row) || ipv4Lengths.isNull(row) || ipv6Lengths.isNull(row)) {
                out.setNull(row);
            } else {
                out.setText(row, AddressTexts.ofNetwork(addresses.address(row), (int) ipv4Lengths.bigint(row), (int)
                        ipv6Lengths.bigint(row)));
            }
        }
    }
}
