package io.hdmcp.engine.address;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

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
        bytes = text.getBytes(UTF_8);
        ByteBuffer slot = ByteBuffer.allocate(16)
                .order(LITTLE_ENDIAN)
                .putInt(bytes.length)
                .put(bytes, 0, Math.min(bytes.length, MAX_INLINE_BYTES));
        head = slot.getLong(0);
        tail = slot.getLong(8);
        outOfLineBytes = bytes.length > MAX_INLINE_BYTES ? bytes.length : 0;
    }
}
