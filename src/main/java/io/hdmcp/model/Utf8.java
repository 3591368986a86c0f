package io.hdmcp.model;

/** A fast path for UTF-8 validation: most text is ASCII, which is known to be valid without decoding. */
public final class Utf8 {
    private Utf8() {}

    public static boolean isAscii(byte[] bytes, int from, int length) {
        int all = 0;
        for (int at = from; at < from + length; at++) {
            all |= bytes[at];
        }
        return all >= 0;
    }
}
