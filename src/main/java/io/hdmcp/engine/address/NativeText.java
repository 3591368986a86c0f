package io.hdmcp.engine.address;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A string that is already encoded for DuckDB, so that writing it to a {@link NativeVector} costs little more than
 * writing a number.
 */
final class NativeText {
    /**
     * DuckDB stores a string in a 16-byte slot. After the 4-byte length comes the string itself, if it has at most this
     * many bytes, or otherwise its first 4 bytes and a pointer.
     */
    static final int MAX_INLINE_BYTES = 12;

    final byte[] bytes;
    /** The first 8 bytes of the slot. {@link #tail} holds the other 8, and is used only for an inline string. */
    final long head;

    final long tail;
    /** The number of bytes stored outside the slot, which is 0 for an inline string. */
    final int outOfLineBytes;

    NativeText(String text) {
        this(text.getBytes(UTF_8));
    }

    NativeText(byte[] utf8) {
        bytes = utf8;
        head = bytes.length | littleEndian(0, Integer.BYTES) << Integer.SIZE;
        tail = littleEndian(Integer.BYTES, MAX_INLINE_BYTES);
        outOfLineBytes = bytes.length > MAX_INLINE_BYTES ? bytes.length : 0;
    }

    /** Bytes past the end of the text count as zeros. */
    private long littleEndian(int from, int to) {
        long value = 0;
        for (int i = Math.min(to, bytes.length) - 1; i >= from; i--) {
            value = value << Byte.SIZE | (bytes[i] & 255);
        }
        return value;
    }
}
