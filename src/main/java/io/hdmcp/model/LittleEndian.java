package io.hdmcp.model;

import java.math.BigInteger;
import java.nio.ByteBuffer;

/** Reads and writes little-endian integers of any width, which is how records and DuckDB store them. */
public final class LittleEndian {
    private LittleEndian() {}

    public static BigInteger read(ByteBuffer from, int position, int bytes, boolean signed) {
        byte[] bigEndian = new byte[bytes];
        for (int i = 0; i < bytes; i++) {
            bigEndian[i] = from.get(position + bytes - 1 - i);
        }
        return signed ? new BigInteger(bigEndian) : new BigInteger(1, bigEndian);
    }

    /** The lowest {@code count} bytes of the value's two's complement. */
    public static byte[] bytes(BigInteger value, int count) {
        byte[] bigEndian = value.toByteArray();
        byte[] bytes = new byte[count];
        for (int i = 0; i < count; i++) {
            bytes[i] = i < bigEndian.length ? bigEndian[bigEndian.length - 1 - i] : (byte) (value.signum() >> 1);
        }
        return bytes;
    }
}
