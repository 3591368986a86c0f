package io.hdmcp.model.address;

import static java.nio.charset.StandardCharsets.UTF_8;

import inet.ipaddr.AddressStringParameters.RangeParameters;
import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import inet.ipaddr.IPAddressStringParameters;
import inet.ipaddr.ipv6.IPv6Address;
import java.io.Serializable;
import java.math.BigInteger;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.UUID;

/** An IP address as 128 bits. IPv4 is held in its mapped form, {@code ::ffff:a.b.c.d}, and printed as IPv4. */
public record Address(long high, long low) implements Comparable<Address>, Serializable {
    /** The low 64 bits of {@code ::ffff:0.0.0.0}, to which an IPv4 address is added to map it. */
    public static final long IPV4_MAPPED = 0xffff_0000_0000L;

    /** Accepts only standard notation, because tools disagree on what '10.1', '010.0.0.1' and '10.*' mean. */
    private static final class StrictNotation {
        // The nested class is loaded lazily, so a process that parses no address does not load the library.
        static final IPAddressStringParameters RULES = strictNotation();
    }

    private static IPAddressStringParameters strictNotation() {
        IPAddressStringParameters.Builder rules = new IPAddressStringParameters.Builder()
                .allowEmpty(false)
                .allowAll(false)
                .allowSingleSegment(false)
                .allowPrefix(false)
                .allowPrefixOnly(false)
                .allowMask(false)
                .allow_inet_aton(false)
                .allowWildcardedSeparator(false)
                .setRangeOptions(RangeParameters.NO_RANGE);
        rules.getIPv4AddressParametersBuilder().allowLeadingZeros(false).allowBinary(false);
        rules.getIPv6AddressParametersBuilder()
                .allowZone(false)
                .allowBase85(false)
                .allowBinary(false);
        return rules.toParams();
    }

    /**
     * Returns the 32 bits of a dotted-decimal address, or -1 for any other text. This is ten times as fast as the
     * IPAddress library.
     */
    public static long parseIpv4(byte[] text, int from, int to) {
        long address = 0;
        int dots = 0;
        int part = -1;
        for (int at = from; at < to && to - from <= 15; at++) {
            int digit = text[at] - '0';
            if (text[at] == '.' && part >= 0) {
                address = address << 8 | part;
                part = -1;
                dots++;
            } else if (digit < 0 || digit > 9 || part == 0 || part * 10 + digit > 255) {
                return -1;
            } else {
                part = Math.max(0, part) * 10 + digit;
            }
        }
        return dots == 3 && part >= 0 ? address << 8 | part : -1;
    }

    public static Optional<Address> parse(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        long ipv4 = parseIpv4(bytes, 0, bytes.length);
        if (ipv4 >= 0) {
            return Optional.of(ofIpv4((int) ipv4));
        }
        IPAddress parsed = new IPAddressString(text, StrictNotation.RULES).getAddress();
        return parsed == null ? Optional.empty() : Optional.of(ofBytes(parsed.getBytes()));
    }

    public static Address of(InetAddress address) {
        return ofBytes(address.getAddress());
    }

    public static Address of(BigInteger number) {
        return new Address(number.shiftRight(64).longValue(), number.longValue());
    }

    public static Address of(UUID uuid) {
        return new Address(uuid.getMostSignificantBits(), uuid.getLeastSignificantBits());
    }

    public static Address ofIpv4(int bits) {
        return new Address(0, IPV4_MAPPED | Integer.toUnsignedLong(bits));
    }

    public static Address ofBytes(byte[] networkOrder) {
        ByteBuffer bytes = ByteBuffer.wrap(networkOrder);
        return networkOrder.length == 4 ? ofIpv4(bytes.getInt()) : new Address(bytes.getLong(), bytes.getLong());
    }

    public boolean isIpv4() {
        return high == 0 && low >>> 32 == IPV4_MAPPED >>> 32;
    }

    /** The 32 bits of an IPv4 address: 10.0.0.1 is 167772161. */
    public long ipv4Number() {
        return low & 0xffff_ffffL;
    }

    public BigInteger number() {
        return new BigInteger(1, bytes());
    }

    @Override
    public int compareTo(Address other) {
        return high == other.high ? Long.compareUnsigned(low, other.low) : Long.compareUnsigned(high, other.high);
    }

    /** Returns all 16 bytes, in network order. */
    public byte[] bytes() {
        return ByteBuffer.allocate(16).putLong(high).putLong(low).array();
    }

    /** Formats IPv4 in dotted decimal, and IPv6 in the canonical form of RFC 5952. */
    @Override
    public String toString() {
        return isIpv4()
                ? (low >>> 24 & 255) + "." + (low >>> 16 & 255) + "." + (low >>> 8 & 255) + "." + (low & 255)
                : new IPv6Address(bytes()).toCanonicalString();
    }
}
