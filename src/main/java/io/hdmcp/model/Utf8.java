package io.hdmcp.model;

/** Most text is ASCII, which needs no decoding to be known as valid. */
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
