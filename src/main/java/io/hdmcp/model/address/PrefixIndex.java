package io.hdmcp.model.address;

import java.util.Arrays;
import java.util.Collection;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Finds which prefixes of a set contain an address. The index cuts the address space at both ends of every prefix, and
 * numbers the resulting ranges, called pieces, in order. However the prefixes overlap, each is a run of whole pieces,
 * so an address's piece number determines which prefixes contain it.
 */
public final class PrefixIndex {
    /** The high and low 64 bits of each cut, in address order. A cut is the first address of a piece. */
    private final long[] cuts;

    /**
     * The piece at the start of each IPv4 /16, which narrows a binary search to a few steps. The final entry is the
     * number of cuts.
     */
    private final int[] ipv4Pieces = new int[(1 << 16) + 1];

    public PrefixIndex(Collection<Prefix> prefixes) {
        Address[] ends = prefixes.stream()
                .flatMap(prefix -> Stream.of(prefix.first(), after(prefix.last())))
                .toArray(Address[]::new);
        Arrays.sort(ends);
        LongStream.Builder halves = LongStream.builder();
        for (int i = 0; i < ends.length; i++) {
            if (i == 0 || !ends[i].equals(ends[i - 1])) {
                halves.add(ends[i].high()).add(ends[i].low());
            }
        }
        cuts = halves.build().toArray();
        Arrays.setAll(
                ipv4Pieces,
                block -> block == 1 << 16 ? cuts.length / 2 : search(Address.ofIpv4(block << 16), 0, cuts.length / 2));
    }

    /** Returns the next address. The highest address wraps around to the lowest, where an extra cut is harmless. */
    private static Address after(Address address) {
        return new Address(address.high() + (address.low() == -1 ? 1 : 0), address.low() + 1);
    }

    /**
     * Returns whether the prefix is a run of whole pieces, which is true of every prefix that the index was built from.
     */
    public boolean isCutAtEndsOf(Prefix prefix) {
        return isCut(prefix.first()) && isCut(after(prefix.last()));
    }

    private boolean isCut(Address address) {
        int cut = pieceOf(address) - 1;
        return cut >= 0 && cuts[2 * cut] == address.high() && cuts[2 * cut + 1] == address.low();
    }

    public int pieceCount() {
        return cuts.length / 2 + 1;
    }

    public int pieceOf(Address address) {
        int block = (int) (address.ipv4Number() >> 16);
        return address.isIpv4()
                ? search(address, ipv4Pieces[block], ipv4Pieces[block + 1])
                : search(address, 0, cuts.length / 2);
    }

    private int search(Address address, int firstPiece, int lastPiece) {
        int from = firstPiece;
        int to = lastPiece;
        while (from < to) {
            int middle = (from + to) >>> 1;
            if (address.compareTo(new Address(cuts[2 * middle], cuts[2 * middle + 1])) < 0) {
                to = middle;
            } else {
                from = middle + 1;
            }
        }
        return from;
    }
}
