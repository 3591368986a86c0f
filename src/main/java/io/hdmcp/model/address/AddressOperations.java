package io.hdmcp.model.address;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;

import io.hdmcp.model.error.Failure;
import java.math.BigInteger;
import java.util.function.LongBinaryOperator;

/**
 * Implements SQL's casts and operators for addresses. An operation that has no correct result throws an error that
 * suggests SQL that works.
 */
public final class AddressOperations {
    private static final int IPV4_BITS = 32;

    private AddressOperations() {}

    public static Address parse(String text) {
        return Address.parse(text)
                .orElseThrow(
                        () -> invalid(
                                Prefix.parse(text).isPresent()
                                        ? Failure.quote(text)
                                                + " is a prefix, not one address. Write addr <<= prefix, with the address itself on the left. For the first address of a prefix, write split_part(net, '/', 1)."
                                        : Failure.quote(text)
                                                + " is not an IP address. Write one like '10.0.0.1' or '2001:db8::1', and"
                                                + " addr::VARCHAR to mix addresses with other text. Text in arithmetic needs a cast to a number."));
    }

    public static Prefix prefixOfAnyFamily(String text) {
        return Prefix.parse(text)
                .orElseThrow(() -> invalid(
                        Failure.quote(text) + " is not a prefix. Write it like '10.0.0.0/8' or '2001:db8::/32'."));
    }

    public static Prefix prefix(String text) {
        Prefix prefix = prefixOfAnyFamily(text);
        if (prefix.holdsBothFamilies()) {
            throw invalid(Failure.quote(text)
                    + " also contains every IPv4 address, in its IPv4-mapped form. For IPv6 alone, write family(addr) = 6."
                    + " If the prefix comes from a list, exclude it by joining to (FROM list WHERE net <> "
                    + Failure.quote(text) + ").");
        }
        return prefix;
    }

    public static long prefixLength(long length, long maxLength) {
        if (length < 0 || length > maxLength) {
            throw invalid(
                    "ip_prefix takes an IPv4 length of 0 to 32, then an IPv6 length of 0 to 128. Write ip_prefix(addr, 24, 48).");
        }
        return length;
    }

    /** Converts a number to an address: IPv4 if the number fits in 32 bits, and otherwise IPv6. */
    public static Address ofNumber(BigInteger number) {
        if (number.signum() < 0) {
            throw invalid(
                    number
                            + " is negative, so it is not an address. Filter such rows out, or have the operator list the column in address_columns.");
        }
        return number.bitLength() <= IPV4_BITS ? Address.ofIpv4(number.intValue()) : Address.of(number);
    }

    /**
     * Converts a UHUGEINT to an address. A value that fits in 32 bits is rejected, because 1 could be ::1 or 0.0.0.1.
     */
    public static Address ofWideNumber(BigInteger number) {
        if (number.bitLength() <= IPV4_BITS) {
            throw invalid(
                    "The UHUGEINT " + number
                            + " could be IPv4 or IPv6. Cast it to BIGINT for IPv4, or have the operator list the column in address_columns.");
        }
        return Address.of(number);
    }

    /** Returns the address as a number of 32 bits for IPv4, or 128 bits for IPv6. */
    public static BigInteger number(Address address) {
        return address.isIpv4() ? BigInteger.valueOf(address.ipv4Number()) : address.number();
    }

    public static long ipv4Number(Address address) {
        if (!address.isIpv4()) {
            throw invalid(
                    "32-bit arithmetic cannot be applied to the IPv6 address " + address
                            + ". Use addr <<= '10.0.0.0/8' or ip_prefix(addr, 24),"
                            + " which work for IPv4 and IPv6, or CASE WHEN family(addr) = 4 THEN ... END, or ip_number(addr) for IPv6 as a number.");
        }
        return address.ipv4Number();
    }

    /**
     * Applies a numeric mask. A mask of up to 64 bits is treated as IPv4, so that {@code 0xFFFFFFFF << 8} and
     * {@code ~255} both work.
     */
    public static Address mask(Address address, BigInteger mask, LongBinaryOperator bits) {
        return mask.bitLength() > Long.SIZE
                ? mask(address, Address.of(mask), bits)
                : Address.ofIpv4((int) bits.applyAsLong(ipv4Number(address), mask.longValue()));
    }

    public static Address mask(Address address, Address mask, LongBinaryOperator bits) {
        requireOneFamily(address, mask);
        return address.isIpv4()
                ? Address.ofIpv4((int) bits.applyAsLong(address.low(), mask.low()))
                : new Address(
                        bits.applyAsLong(address.high(), mask.high()), bits.applyAsLong(address.low(), mask.low()));
    }

    public static long shiftRight(Address address, long bits) {
        long number = ipv4Number(address);
        return bits < 0 || bits >= IPV4_BITS ? 0 : number >> bits;
    }

    public static long divisor(long by) {
        if (by == 0) {
            throw invalid("An address is divided by zero. Use ip_prefix(addr, 24) to group by network.");
        }
        return by;
    }

    public static Address plus(Address address, BigInteger step) {
        BigInteger sum = number(address).add(step);
        if (sum.signum() < 0 || sum.bitLength() > (address.isIpv4() ? IPV4_BITS : 128)) {
            throw invalid(
                    address + " plus " + step + " is outside the address range. Use ip_number(addr) for a number.");
        }
        return address.isIpv4() ? Address.ofIpv4(sum.intValue()) : Address.of(sum);
    }

    public static BigInteger distance(Address to, Address from) {
        requireOneFamily(to, from);
        return to.number().subtract(from.number());
    }

    private static void requireOneFamily(Address one, Address other) {
        if (one.isIpv4() != other.isIpv4()) {
            throw invalid("Arithmetic cannot combine " + one + " and " + other
                    + ", which are of different families. Use ip_prefix(addr, 24, 64),"
                    + " which works for IPv4 and IPv6, or CASE WHEN family(addr) = 4 THEN ... END.");
        }
    }

    private static Failure invalid(String message) {
        return new Failure(INVALID_SQL, message);
    }
}
