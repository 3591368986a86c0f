package io.hdmcp.engine.address;

import io.hdmcp.model.address.Address;
import io.hdmcp.model.address.Prefix;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Formats addresses and networks as text, with a cache because real columns repeat their values. Thread-safe without
 * locks: entries are immutable, and a lost write only means that a value is formatted again.
 */
final class AddressTexts {
    private static final int MAX_IPV4_CHARACTERS = 15;
    private static final int INDEX_BITS = 16;
    /** The prefix length that marks an entry as an address rather than a network. */
    private static final int NO_LENGTH = -1;

    private static final @Nullable Entry[] ENTRIES = new Entry[1 << INDEX_BITS];

    private record Entry(long high, long low, int bits, NativeText text) {}

    private AddressTexts() {}

    static NativeText of(Address address) {
        return address.isIpv4() ? ofIpv4((int) address.low()) : lookUp(address.high(), address.low(), NO_LENGTH);
    }

    /**
     * Formats without the cache, because writing a few digits is faster than a lookup that usually misses the CPU
     * cache.
     */
    private static NativeText ofIpv4(int number) {
        byte[] text = new byte[MAX_IPV4_CHARACTERS + 1];
        int length = 0;
        for (int shift = 24; shift >= 0; shift -= 8) {
            int part = number >>> shift & 255;
            if (part >= 100) {
                text[length++] = (byte) ('0' + part / 100);
            }
            if (part >= 10) {
                text[length++] = (byte) ('0' + part / 10 % 10);
            }
            text[length++] = (byte) ('0' + part % 10);
            text[length++] = '.';
        }
        return new NativeText(Arrays.copyOf(text, length - 1));
    }

    /**
     * Returns the address's network, using the prefix length for its family. This runs for every row, so a cache hit
     * allocates no {@link Prefix}.
     */
    static NativeText ofNetwork(Address address, int ipv4Length, int ipv6Length) {
        int bits = Prefix.bitsFor(address, ipv4Length, ipv6Length);
        return lookUp(address.high() & Prefix.mask(bits), address.low() & Prefix.mask(bits - Long.SIZE), bits);
    }

    /** Returns an index into a table of {@code 1 << indexBits} entries. */
    static int hash(long high, long low, int bits, int indexBits) {
        return (int) (((high * 31 + low + bits) * 0x9e3779b97f4a7c15L) >>> (Long.SIZE - indexBits));
    }

    private static NativeText lookUp(long high, long low, int bits) {
        int index = hash(high, low, bits, INDEX_BITS);
        Entry entry = ENTRIES[index];
        if (entry == null || entry.low != low || entry.high != high || entry.bits != bits) {
            entry = format(high, low, bits);
            ENTRIES[index] = entry;
        }
        return entry.text;
    }

    private static Entry format(long high, long low, int bits) {
        Address address = new Address(high, low);
        return new Entry(
                high,
                low,
                bits,
                new NativeText(bits == NO_LENGTH ? address.toString() : new Prefix(address, bits).toString()));
    }
}
