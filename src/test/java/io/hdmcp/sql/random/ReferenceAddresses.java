package io.hdmcp.sql.random;

import static java.util.stream.Collectors.joining;

import java.math.BigInteger;
import java.util.stream.IntStream;

/** Formats addresses and prefixes without the product's code, so that the expected values are independent of it. */
final class ReferenceAddresses {
    private ReferenceAddresses() {}

    static boolean isIpv4(BigInteger address) {
        return address.shiftRight(32).equals(BigInteger.valueOf(0xffff));
    }

    /** Returns the address in the canonical form of RFC 5952, or in dotted form if it is IPv4. */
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

    /** Keeps the first {@code bits} of the address's 128 bits, so an IPv4 /24 has {@code bits} of 120. */
    static BigInteger network(BigInteger address, int bits) {
        return address.shiftRight(128 - bits).shiftLeft(128 - bits);
    }

    static String prefix(BigInteger address, int bits) {
        return print(network(address, bits)) + "/" + (isIpv4(address) ? bits - 96 : bits);
    }
}
