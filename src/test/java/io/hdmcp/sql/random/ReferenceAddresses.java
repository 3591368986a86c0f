package io.hdmcp.sql.random;

import static java.util.stream.Collectors.joining;

import java.math.BigInteger;
import java.util.stream.IntStream;

/** Addresses as text, worked out here so that the reference owes nothing to the product. */
final class ReferenceAddresses {
    private ReferenceAddresses() {}

    static boolean isIpv4(BigInteger address) {
        return address.shiftRight(32).equals(BigInteger.valueOf(0xffff));
    }

    /** RFC 5952. */
    static String print(BigInteger address) {
        if (isIpv4(address)) {
            return IntStream.of(24, 16, 8, 0)
                    .mapToObj(shift -> "" + (address.shiftRight(shift).intValue() & 255))
                    .collect(joining("."));
        }
        String padded = ":" + inFull(address) + ":";
        for (int zeros = 8; zeros > 1; zeros--) {
            String run = ":" + "0:".repeat(zeros);
            if (padded.contains(run)) {
                return padded.replaceFirst(run, "::").replaceAll("^:(?!:)|(?<!:):$", "");
            }
        }
        return inFull(address);
    }

    static String inFull(BigInteger address) {
        return IntStream.range(0, 8)
                .mapToObj(i ->
                        Integer.toHexString(address.shiftRight(112 - 16 * i).intValue() & 0xffff))
                .collect(joining(":"));
    }

    /** {@code bits} counts over all 128. */
    static BigInteger network(BigInteger address, int bits) {
        return address.shiftRight(128 - bits).shiftLeft(128 - bits);
    }

    static String prefix(BigInteger address, int bits) {
        return print(network(address, bits)) + "/" + (isIpv4(address) ? bits - 96 : bits);
    }
}
