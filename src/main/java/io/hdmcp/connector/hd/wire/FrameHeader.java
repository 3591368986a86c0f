package io.hdmcp.connector.hd.wire;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.zip.CRC32;

/**
 * The header of a data-plane frame, little-endian:
 *
 * <pre>
 *  0      4     5     6       8         12        16      32           40       44     48
 *  | HDR1 | kind | 0  | stream | query id | sequence | token | batch start | length | CRC-32 | payload...
 * </pre>
 *
 * @param token the select's 16-byte return token, in lower-case hex
 */
public record FrameHeader(
        Kind kind, int stream, int queryId, long sequence, String token, long batchStart, long payloadBytes) {
    public static final int BYTES = 48;

    private static final int MAGIC = 'H' | 'D' << 8 | 'R' << 16 | '1' << 24;
    private static final int KIND_AT = 4;
    private static final int ZERO_AT = 5;
    private static final int STREAM_AT = 6;
    private static final int QUERY_ID_AT = 8;
    private static final int SEQUENCE_AT = 12;
    private static final int TOKEN_AT = 16;
    private static final int BATCH_START_AT = 32;
    private static final int LENGTH_AT = 40;
    private static final int CRC_AT = 44;

    public enum Kind {
        DATA(1),
        END(2),
        ERROR(3),
        ACK(4),
        HEARTBEAT(5),
        /** The kind of a decoded header that has an unknown kind code, a wrong magic number or a non-zero byte 5. */
        MALFORMED(0);

        private final int code;

        Kind(int code) {
            this.code = code;
        }
    }

    public static FrameHeader decode(byte[] header) {
        ByteBuffer in = ByteBuffer.wrap(header).order(LITTLE_ENDIAN);
        boolean framed = in.getInt(0) == MAGIC && header[ZERO_AT] == 0;
        return new FrameHeader(
                Arrays.stream(Kind.values())
                        .filter(kind -> framed && kind.code == header[KIND_AT])
                        .findFirst()
                        .orElse(Kind.MALFORMED),
                Short.toUnsignedInt(in.getShort(STREAM_AT)),
                in.getInt(QUERY_ID_AT),
                Integer.toUnsignedLong(in.getInt(SEQUENCE_AT)),
                HexFormat.of().formatHex(header, TOKEN_AT, BATCH_START_AT),
                in.getLong(BATCH_START_AT),
                Integer.toUnsignedLong(in.getInt(LENGTH_AT)));
    }

    /** Returns the encoded header for {@code payload}, whose length must equal {@code payloadBytes}. */
    public byte[] encode(ByteBuffer payload) {
        ByteBuffer out = ByteBuffer.allocate(BYTES)
                .order(LITTLE_ENDIAN)
                .putInt(0, MAGIC)
                .put(KIND_AT, (byte) kind.code)
                .putShort(STREAM_AT, (short) stream)
                .putInt(QUERY_ID_AT, queryId)
                .putInt(SEQUENCE_AT, (int) sequence)
                .put(TOKEN_AT, HexFormat.of().parseHex(token))
                .putLong(BATCH_START_AT, batchStart)
                .putInt(LENGTH_AT, (int) payloadBytes);
        return out.putInt(CRC_AT, crc(out.array(), payload)).array();
    }

    /** Returns a whole frame: the encoded header followed by the payload. */
    public byte[] frame(ByteBuffer payload) {
        return ByteBuffer.allocate(BYTES + payload.remaining())
                .put(encode(payload))
                .put(payload.duplicate())
                .array();
    }

    /** Returns a whole frame that replies to this frame, with the same stream, query id and token. */
    public byte[] reply(Kind answer, long answerSequence, ByteBuffer payload) {
        return new FrameHeader(answer, stream, queryId, answerSequence, token, 0, payload.remaining()).frame(payload);
    }

    public static boolean crcMatches(byte[] header, ByteBuffer payload) {
        return ByteBuffer.wrap(header).order(LITTLE_ENDIAN).getInt(CRC_AT) == crc(header, payload);
    }

    private static int crc(byte[] header, ByteBuffer payload) {
        CRC32 crc = new CRC32();
        crc.update(header, 0, CRC_AT);
        crc.update(payload.duplicate());
        return (int) crc.getValue();
    }
}
