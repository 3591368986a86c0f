package io.hdmcp.connector.hd.receiver;

import static io.hdmcp.model.error.ErrorCode.INCOMPLETE;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.connector.hd.wire.FrameHeader;
import io.hdmcp.model.error.Failure;
import io.hdmcp.testing.FrameEncoder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class FrameTest {
    private static final String TOKEN = "000102030405060708090a0b0c0d0e0f";

    // These frames are the example in the protocol's specification.
    private static final String DATA =
            "48445231010000000700000000000000" + TOKEN + "00b955690000000008000000ec0b8843" + "0100000adc050000";
    private static final String END =
            "48445231020000000700000001000000" + TOKEN + "0000000000000000080000007be6f499" + "0100000000000000";
    private static final String ACK =
            "48445231040000000700000002000000" + TOKEN + "0000000000000000040000008dc65340" + "22000000";

    private static final Map<String, FrameHeader> GOLDEN = Map.of(
            DATA, new FrameHeader(FrameHeader.Kind.DATA, 0, 7, 0, TOKEN, 1_767_225_600, 8),
            END, new FrameHeader(FrameHeader.Kind.END, 0, 7, 1, TOKEN, 0, 8),
            ACK, new FrameHeader(FrameHeader.Kind.ACK, 0, 7, 2, TOKEN, 0, 4));

    @Test
    void theGoldenFramesDecodeAndEncode() {
        GOLDEN.forEach((hex, header) -> {
            byte[] frame = HexFormat.of().parseHex(hex);
            assertThat(FrameHeader.decode(frame)).isEqualTo(header);
            assertThat(header.encode(ByteBuffer.wrap(frame, 48, frame.length - 48)))
                    .isEqualTo(Arrays.copyOf(frame, 48));
        });
    }

    @Test
    void theTestsOwnEncoderMakesTheGoldenFramesToo() {
        FrameEncoder frames = new FrameEncoder(7, TOKEN, 0);
        assertThat(frames.data(0, 1_767_225_600, HexFormat.of().parseHex("0100000adc050000")))
                .asHexString()
                .isEqualToIgnoringCase(DATA);
        assertThat(frames.end(1, 1)).asHexString().isEqualToIgnoringCase(END);
    }

    @Property(seed = "3")
    void framesSurviveBeingSplitAnywhere(@ForAll @IntRange(min = 1, max = 170) int pieceBytes) {
        byte[] stream = HexFormat.of()
                .parseHex(DATA + HexFormat.of().formatHex(new FrameEncoder(7, TOKEN, 0).heartbeat()) + END);
        assertThat(read(stream, pieceBytes))
                .containsExactly("DATA 0100000adc050000", "HEARTBEAT ", "END 0100000000000000");
    }

    @Test
    void noFlippedBitGivesAFrame() {
        for (int bit = 0; bit < DATA.length() * 4; bit++) {
            byte[] frame = HexFormat.of().parseHex(DATA);
            frame[bit / 8] ^= (byte) (1 << bit % 8);
            try {
                assertThat(read(frame, 100)).isEmpty();
            } catch (Failure refused) {
                assertThat(refused.code()).isEqualTo(INCOMPLETE);
            }
        }
    }

    private static List<String> read(byte[] stream, int pieceBytes) {
        List<String> frames = new ArrayList<>();
        FrameReader reader = new FrameReader(new FrameReader.Listener() {
            @Override
            public void onHeader(FrameHeader header) {}

            @Override
            public void onFrame(FrameHeader header, ByteBuffer payload) {
                byte[] bytes = new byte[payload.remaining()];
                payload.get(bytes);
                frames.add(header.kind() + " " + HexFormat.of().formatHex(bytes));
            }
        });
        for (int from = 0; from < stream.length; from += pieceBytes) {
            reader.read(ByteBuffer.wrap(Arrays.copyOfRange(stream, from, Math.min(stream.length, from + pieceBytes))));
        }
        return frames;
    }
}
