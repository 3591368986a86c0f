package io.hdmcp.connector.hd.receiver;

import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.connector.hd.wire.FrameHeader;
import io.hdmcp.model.RecordSizes;
import io.hdmcp.model.error.Failure;
import io.hdmcp.testing.FrameEncoder;
import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Whatever bytes arrive on a stream, the receiver gets the records that were sent or reports an error. */
class FrameFuzzTest {
    private final Random random = new Random(1);

    @Test
    void aDamagedStreamNeverCompletesWithOtherRecords() {
        FrameEncoder frames = new FrameEncoder(7, "ab".repeat(16), 0);
        ByteArrayOutputStream good = new ByteArrayOutputStream();
        List.of(
                        frames.data(0, 60, new byte[] {1, 2}),
                        frames.heartbeat(),
                        frames.data(1, 60, new byte[] {3, 4, 5, 6}),
                        frames.end(2, 3))
                .forEach(good::writeBytes);
        int completed = 0;
        for (int i = 0; i < 20_000; i++) {
            ByteArrayOutputStream records = new ByteArrayOutputStream();
            if (completes(damaged(good.toByteArray()), records)) {
                completed++;
                assertThat(records.toByteArray()).containsExactly(1, 2, 3, 4, 5, 6);
            }
        }
        assertThat(completed).isBetween(1, 5000);
    }

    /** Cuts out or repeats a random span of the stream, and sometimes changes a byte too. */
    private Buffer damaged(byte[] stream) {
        if (random.nextBoolean()) {
            stream[random.nextInt(stream.length)] = (byte) random.nextInt(256);
        }
        return Buffer.buffer(Arrays.copyOf(stream, random.nextInt(stream.length / 2 + 1) * 2))
                .appendBytes(Arrays.copyOfRange(stream, random.nextInt(stream.length / 2) * 2, stream.length));
    }

    private static boolean completes(Buffer bytes, ByteArrayOutputStream records) {
        FrameSequenceTracker tracker = new FrameSequenceTracker(new RecordSizes(2), Set.of(60L));
        tracker.setStreamCount(1, 0);
        tracker.open(0, 0);
        try {
            new FrameReader(new FrameReader.Listener() {
                        @Override
                        public void onHeader(FrameHeader header) {
                            if (header.stream() != 0) {
                                throw FrameSequenceTracker.streamFailure(
                                        0, "sent a frame with another stream's number");
                            }
                        }

                        @Override
                        public void onFrame(FrameHeader header, ByteBuffer payload) {
                            tracker.accept(header, payload);
                            while (header.kind() == FrameHeader.Kind.DATA && payload.hasRemaining()) {
                                records.write(payload.get());
                            }
                        }
                    })
                    .read(ByteBuffer.wrap(bytes.getBytes()));
            return tracker.isComplete();
        } catch (Failure refused) {
            return false;
        }
    }
}
