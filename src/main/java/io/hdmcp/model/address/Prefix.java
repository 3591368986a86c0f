package io.hdmcp.model.address;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A network: the addresses that share their leading {@code bits}, counted over all 128, with {@code first}. */
public record Prefix(Address first, int bits) {
    private static final int IPV4_START = 96;
    private static final Pattern NOTATION = Pattern.compile("([^/]+)(?:/(\\d{1,3}))?");

    /** Reads '10.0.0.0/8' or '2001:db8::/32'. A bare address is a network of one. */
    public static Optional<Prefix> parse(String text) {
        Matcher parts = NOTATION.matcher(text.strip());
        if (!parts.matches()) {
            return Optional.empty();
        }
        int skipped = text.contains(":") ? 0 : IPV4_START;
        int bits = parts.group(2) == null ? 128 : skipped + Integer.parseInt(parts.group(2));
        return Address.parse(parts.group(1)).filter(address -> bits <= 128).map(address -> containing(address, bits));
    }

    /** The length that belongs to the family of {@code address}, counted over all 128 bits. */
    public static int bitsFor(Address address, int ipv4Length, int ipv6Length) {
        return address.isIpv4() ? IPV4_START + ipv4Length : ipv6Length;
    }

    private static Prefix containing(Address address, int bits) {
        return new Prefix(new Address(address.high() & mask(bits), address.low() & mask(bits - 64)), bits);
    }

    /** For one half of an address. */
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

    @Override
    public String toString() {
        return first + "/" + (first.isIpv4() ? bits - IPV4_START : bits);
    }
}
