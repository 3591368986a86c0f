package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

/** The bytes of one record, as a range of an array that the reader owns and may reuse. */
public final class RecordBytes {
    public final byte[] array;
    public final int from;
    public final int to;

    public RecordBytes(byte[] array, int from, int to) {
        this.array = array;
        this.from = from;
        this.to = to;
    }

    public int length() {
        return to - from;
    }

    /** Bytes that are not UTF-8 become replacement characters. */
    public String text(int maxBytes) {
        return new String(array, from, Math.min(length(), maxBytes), UTF_8);
    }
}
