package io.hdmcp.model.address;

import java.util.Arrays;
import java.util.Collection;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Cuts the address space at both ends of each of some prefixes, and numbers the pieces in order. Each of those prefixes is then a
 * run of whole pieces, however they overlap, so an address's piece tells which of them hold it.
 */
public final class PrefixIndex {
    /** The high and the low half of each cut, in order. A cut is the first address of a piece. */
    private final long[] cuts;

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
    }

    /** After the last address of all it gives the first, where a cut does no harm. */
    private static Address after(Address address) {
        return new Address(address.high() + (address.low() == -1 ? 1 : 0), address.low() + 1);
    }

    public int pieceCount() {
        return cuts.length / 2 + 1;
    }

    public int pieceOf(Address address) {
        int from = 0;
        int to = cuts.length / 2;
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
