package io.hdmcp.hd;

import static io.hdmcp.testing.TestJson.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.failure.Failure;
import io.hdmcp.hd.wire.FrameHeader;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.RecordSizes;
import io.hdmcp.source.Catalog;
import io.hdmcp.testing.Frames;
import io.hdmcp.testing.Mutations;
import io.hdmcp.testing.ScriptedProxy;
import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Whatever the bytes, our parsers give what was meant or a worded refusal. */
class FuzzTest {
    private final Random random = new Random(1);

    @Test
    void aDamagedStreamNeverCompletesWithOtherRecords() {
        Frames frames = new Frames(7, "ab".repeat(16), 0);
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

    /** A span is cut out or repeated, and sometimes a byte is changed. */
    private Buffer damaged(byte[] stream) {
        if (random.nextBoolean()) {
            stream[random.nextInt(stream.length)] = (byte) random.nextInt(256);
        }
        return Buffer.buffer(Arrays.copyOf(stream, random.nextInt(stream.length / 2 + 1) * 2))
                .appendBytes(Arrays.copyOfRange(stream, random.nextInt(stream.length / 2) * 2, stream.length));
    }

    private static boolean completes(Buffer bytes, ByteArrayOutputStream records) {
        Ledger ledger = new Ledger(new RecordSizes(2), Set.of(60L));
        ledger.announce(1, 0);
        ledger.open(0, 0);
        try {
            new FrameReader(new FrameReader.Listener() {
                        @Override
                        public void onHeader(FrameHeader header) {
                            if (header.stream() != 0) {
                                throw Ledger.broken(0, "sent a frame that is not its own");
                            }
                        }

                        @Override
                        public void onFrame(FrameHeader header, ByteBuffer payload) {
                            ledger.accept(header, payload);
                            while (header.kind() == FrameHeader.Kind.DATA && payload.hasRemaining()) {
                                records.write(payload.get());
                            }
                        }
                    })
                    .read(ByteBuffer.wrap(bytes.getBytes()));
            return ledger.isComplete();
        } catch (Failure refused) {
            return false;
        }
    }

    @Test
    void aDamagedSchemaIsSetAsideOrFitsItsRecord() {
        JsonNode good = json("["
                + ScriptedProxy.EVENTS
                        .replace(
                                "vendor_extra: {}",
                                "compressed_time_fields: [{name: 't', time_compression: 'seconds'}]")
                        .replace("name: 'n',", "name: 'n', null_bit: 3,")
                + "]");
        int usable = 0;
        for (int i = 0; i < 20_000; i++) {
            Catalog catalog = SchemaReader.read((ArrayNode) Mutations.of(good, random));
            assertThat(catalog.datasets().size() + catalog.unusable().size()).isEqualTo(1);
            for (Dataset dataset : catalog.datasets()) {
                usable++;
                assertThat(dataset.fields())
                        .allMatch(field -> field.position() >= 0
                                && field.position() + field.bytes() <= dataset.recordBytes()
                                && field.nullBit() < 8 * dataset.recordBytes());
            }
        }
        assertThat(usable).isBetween(500, 19_000);
    }

    @Test
    void damagedJsonRpcIsAnsweredAsJsonRpc() throws Exception {
        JsonNode good = json("""
                [{jsonrpc: '2.0', id: 1, method: 'initialize', params: {protocolVersion: '2025-11-25', capabilities: {elicitation: {}}}},
                 {jsonrpc: '2.0', id: 'a', method: 'tools/call', params: {name: 'explain_hd_query', _meta: {progressToken: 1}, arguments:
                   {sql_query: 'SELECT 1', start_time: 5, end_time: '9', query_qos: 3, max_rows: 1, analyze: true, proxy_name: 'local'}}},
                 {jsonrpc: '2.0', id: 2, method: 'tools/call', params: {name: 'execute_raw_sql_query', arguments: {sql_query: 'SELECT 1', fetch_id: 'x'}}},
                 [{jsonrpc: '2.0', id: 3, method: 'tools/list', params: {cursor: ''}}, {jsonrpc: '2.0', method: 'notifications/cancelled', params: {requestId: 1}}]]""");
        try (RunningService service = RunningService.withFlows()) {
            for (int i = 0; i < 1000; i++) {
                String message = Mutations.of(good.get(i % good.size()), random).toString();
                String sent = i % 10 == 0 ? message.substring(0, random.nextInt(message.length())) : message;
                var response = service.client().post(sent);
                assertThat(response.statusCode()).as(sent).isIn(200, 202, 400);
                assertThat(response.body())
                        .as(sent)
                        .doesNotContain("INTERNAL", "-32603")
                        .matches("|\\[?\\{\"jsonrpc\":\"2.0\".*");
            }
            assertThat(service.client().post("[".repeat(100_000)).statusCode()).isEqualTo(400);
        }
    }
}
