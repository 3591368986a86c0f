package io.hdmcp.access;

import java.security.SecureRandom;
import java.util.HexFormat;

/** Unguessable values: ids that work as handles, and tokens. */
public final class Secrets {
    private static final SecureRandom RANDOM = new SecureRandom();

    private Secrets() {}

    /** 16 random bytes in hex. */
    public static String next() {
        byte[] bytes = new byte[16];
        RANDOM.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }
}
