package io.hdmcp.model.address;

import java.io.Serializable;
import java.util.Optional;

/**
 * A network: the addresses whose leading {@code bits} bits equal those of {@code first}. {@code bits} counts over all
 * 128 bits, so an IPv4 /8 has 104.
 */
public record Prefix(Address first, int bits) implements Serializable {
    private static final int IPV4_START = 96;

    /** Parses a prefix such as '10.0.0.0/8' or '2001:db8::/32'. A bare address is a network of that single address. */
    public static Optional<Prefix> parse(String text) {
        String notation = text.strip();
        int slash = notation.indexOf('/');
        String length = notation.substring(slash + 1);
        if (slash >= 0
                && (length.isEmpty()
                        || length.length() > 3
                        || !length.chars().allMatch(digit -> digit >= '0' && digit <= '9'))) {
            return Optional.empty();
        }
        int bits = slash < 0 ? 128 : (text.contains(":") ? 0 : IPV4_START) + Integer.parseInt(length);
        return Address.parse(slash < 0 ? notation : notation.substring(0, slash))
                .filter(address -> bits <= 128)
                .map(address -> containing(address, bits));
    }

    /** Picks the prefix length for the family of {@code address}, and returns it counted over all 128 bits. */
    public static int bitsFor(Address address, int ipv4Length, int ipv6Length) {
        return address.isIpv4() ? IPV4_START + ipv4Length : ipv6Length;
    }

    private static Prefix containing(Address address, int bits) {
        return new Prefix(new Address(address.high() & mask(bits), address.low() & mask(bits - 64)), bits);
    }

    /** Returns the mask for one 64-bit half of an address. {@code leadingOnes} is clamped to the range 0 to 64. */
    public static long mask(int leadingOnes) {
        return leadingOnes <= 0 ? 0 : -1L << Math.max(0, 64 - leadingOnes);
    }

    public Address last() {
        return new Address(first.high() | ~mask(bits), first.low() | ~mask(bits - 64));
    }

    public boolean contains(Address address) {
        return containing(address, bits).equals(this);
    }

    public boolean holdsBothFamilies() {
        return bits < IPV4_START && contains(Address.ofIpv4(0));
    }

    /** Returns the prefix length as it is written after the slash. */
    public int length() {
        return first.isIpv4() ? bits - IPV4_START : bits;
    }

    @Override
    public String toString() {
        return first + "/" + length();
    }
}
