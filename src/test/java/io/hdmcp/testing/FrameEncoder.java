package io.hdmcp.testing;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.zip.CRC32;

/** Encodes HD data-return frames from the protocol's specification, independently of the product's codec. */
public record FrameEncoder(long queryId, String token, int stream) {
    public static final int DATA = 1;
    public static final int END = 2;
    public static final int ERROR = 3;
    public static final int ACK = 4;
    public static final int HEARTBEAT = 5;

    public byte[] frame(int kind, int sequence, long batchStart, byte[] payload) {
        ByteBuffer frame = ByteBuffer.allocate(48 + payload.length).order(LITTLE_ENDIAN);
        frame.put("HDR1".getBytes(UTF_8)).put((byte) kind).put((byte) 0).putShort((short) stream);
        frame.putInt((int) queryId).putInt(sequence).put(HexFormat.of().parseHex(token));
        frame.putLong(batchStart).putInt(payload.length);
        CRC32 crc = new CRC32();
        crc.update(frame.array(), 0, 44);
        crc.update(payload);
        return frame.putInt((int) crc.getValue()).put(payload).array();
    }

    public byte[] data(int sequence, long batchStart, byte[] records) {
        return frame(DATA, sequence, batchStart, records);
    }

    public byte[] end(int sequence, long records) {
        return frame(
                END,
                sequence,
                0,
                ByteBuffer.allocate(8).order(LITTLE_ENDIAN).putLong(records).array());
    }

    public byte[] heartbeat() {
        return frame(HEARTBEAT, 0, 0, new byte[0]);
    }
}
