package io.hdmcp.engine.address;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A text, prepared so that writing it to a {@link NativeVector} costs little more than writing a number. */
final class NativeText {
    /** A text's slot is its length, then the text if it is this short, or else 4 bytes of it and a pointer. */
    static final int MAX_INLINE_BYTES = 12;

    final byte[] bytes;
    /** The two halves of its slot. The second is of use only for an inline text. */
    final long head;

    final long tail;
    /** 0 for an inline text. */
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
