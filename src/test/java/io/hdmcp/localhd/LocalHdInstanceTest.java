package io.hdmcp.localhd;

import static io.hdmcp.testing.TestJson.json;
import static io.hdmcp.testing.TestJson.strictJson;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.localhd.demo.DemoFlows;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.Json;
import io.hdmcp.testing.ExternalFiles;
import io.hdmcp.testing.FrameEncoder;
import io.hdmcp.testing.JsonSchemas;
import io.hdmcp.testing.McpClient;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import io.vertx.junit5.VertxTestContext;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the local instance over the HD protocol, as a third-party client would use it. */
@ExtendWith(VertxExtension.class)
class LocalHdInstanceTest {
    private static final String TOKEN = "0f".repeat(16);

    private static URI url;

    @AutoClose
    private final ServerSocket dataReturn = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());

    LocalHdInstanceTest() throws IOException {}

    @BeforeAll
    static void start(Vertx vertx, VertxTestContext context) throws Exception {
        LocalHdInstance instance = new LocalHdInstance(
                List.of(
                        RunningService.load("sample", RunningService.flowsFile()),
                        VersionedDataset.of(new DemoFlows(RunningService.CLOCK))),
                0,
                "secret");
        vertx.deployVerticle(instance)
                .onSuccess(deployed -> url = instance.url())
                .onComplete(context.succeedingThenComplete());
    }

    private static HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(url.resolve("/v1/hd/" + path)).header("Authorization", "Bearer secret");
    }

    private static JsonNode get(String path) throws Exception {
        return strictJson(McpClient.send(request(path)).body());
    }

    private HttpResponse<String> select(String changes) throws Exception {
        ObjectNode select = (ObjectNode) json("""
                {query_id: 4294967295, dataset_id: 'sample', sub_queries: [], target_dps: [2130706433], query_qos: 1,
                 full_scan_acknowledged: true, return_port: %d, return_transport: 'tcp', return_token: '%s', max_frame_bytes: 300}""".formatted(dataReturn.getLocalPort(), TOKEN));
        select.set("batch_ids", Json.array(get("batches?dataset_id=sample").findValuesAsText("id")));
        select.setAll((ObjectNode) json("{" + changes + "}"));
        return McpClient.send(request("select").POST(HttpRequest.BodyPublishers.ofString(select.toString())));
    }

    /** Reads the streams and returns the record count. Each frame must match {@link FrameEncoder}'s byte for byte. */
    private long receive(int streams, int recordBytes) throws IOException {
        long total = 0;
        for (int i = 0; i < streams; i++) {
            try (Socket node = dataReturn.accept()) {
                ByteBuffer bytes =
                        ByteBuffer.wrap(node.getInputStream().readAllBytes()).order(LITTLE_ENDIAN);
                FrameEncoder expected = new FrameEncoder(0xffff_ffffL, TOKEN, bytes.getShort(6));
                long records = 0;
                for (int sequence = 0; bytes.hasRemaining(); sequence++) {
                    long batchStart = bytes.getLong(bytes.position() + 32);
                    byte[] frame = new byte[48 + bytes.getInt(bytes.position() + 40)];
                    bytes.get(frame);
                    byte[] payload = Arrays.copyOfRange(frame, 48, frame.length);
                    assertThat(frame)
                            .hasSizeLessThanOrEqualTo(300)
                            .isEqualTo(
                                    bytes.hasRemaining()
                                            ? expected.data(sequence, batchStart, payload)
                                            : expected.end(sequence, records));
                    records += bytes.hasRemaining() ? payload.length / recordBytes : 0;
                }
                total += records;
            }
        }
        return total;
    }

    @Test
    void severalNodesSendWhatTheFilterKeeps() throws Exception {
        JsonNode sample = get("schema").at("/datasets/0");
        int recordBytes = sample.get("record_len").asInt();
        assertThat(select("").body()).isEqualTo("{\"streams\":3}");
        assertThat(receive(3, recordBytes)).isEqualTo(108);

        int port = sample.at("/fields/4/first_byte_position").asInt();
        String match = HexFormat.of()
                .formatHex(ByteBuffer.allocate(recordBytes)
                        .order(LITTLE_ENDIAN)
                        .putShort(port, (short) 8443)
                        .array());
        String patterns = Stream.of("equality", "greater", "less")
                .map(type -> type + "_mask: '" + "ff".repeat(recordBytes) + "', " + type + "_match: '" + match + "'")
                .collect(joining(", "));
        select("sub_queries: [{%s, groups: [{type: 'equality', signed: 0, starting_index: %d, ending_index: %d}]}]"
                .formatted(patterns, port, port + 2));
        assertThat(receive(3, recordBytes)).isEqualTo(10);
    }

    @Test
    void batchesThatDoNotExistAreReported() throws Exception {
        String gone = "00".repeat(64);
        assertThat(select("batch_ids: ['" + gone + "']").statusCode()).isEqualTo(204);
        String present = get("batches?dataset_id=sample").at("/batches/0/id").asText();
        assertThat(strictJson(select("batch_ids: ['" + gone + "', '" + present + "']")
                                .body())
                        .get("missing_batches"))
                .isEqualTo(json("['" + gone + "']"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            target_dps: [2130706434]      | only to the requester's address
            target_dps: []                | return_host
            dataset_id: 'nope'            | no dataset
            batch_ids: []                 | batch_ids
            batch_ids: ['ab']             | 64 bytes in hex
            query_qos: 0                  | query_qos
            query_id: null                | query_id
            full_scan_acknowledged: null  | full_scan_acknowledged
            return_token: 'xyz'           | return_token
            max_frame_bytes: 49           | max_frame_bytes
            sub_queries: [{groups: []}]   | bytes in hex
            """)
    void aBadSelectIsRejected(String change, String cause) throws Exception {
        HttpResponse<String> response = select(change);
        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(strictJson(response.body()).get("message").asText()).contains(cause);
    }

    @Test
    void aRequestWithoutTheTokenOrFromAWebPageIsRejected() throws Exception {
        assertThat(McpClient.get(url.resolve("/v1/hd/schema")).statusCode()).isEqualTo(401);
        assertThat(McpClient.send(request("schema").header("Origin", "http://evil.test"))
                        .statusCode())
                .isEqualTo(403);
    }

    @Test
    void errorsFollowThePublishedSchema() throws Exception {
        assertThat(JsonSchemas.accepts(ExternalFiles.file("hd-schemas/error_schema.json"), get("nope")))
                .isTrue();
    }

    @Test
    void aListingIsPagedAndAgreesWithItsSummary() throws Exception {
        JsonNode first = get("batches?dataset_id=flows");
        JsonNode second =
                get("batches?dataset_id=flows&cursor=" + first.get("next").asText());
        assertThat(second.has("next")).isFalse();
        List<JsonNode> batches = Stream.of(first, second)
                .flatMap(page -> page.get("batches").valueStream())
                .toList();
        assertThat(batches)
                .hasSize(1441)
                .extracting(batch -> batch.get("start_time").asLong())
                .isSorted()
                .doesNotHaveDuplicates();
        assertThat(get("batches?dataset_id=flows&summary=true").get("records").asLong())
                .isEqualTo(batches.stream()
                        .mapToLong(batch -> batch.get("records").asLong())
                        .sum());
        assertThat(get("batches?dataset_id=sample&end_time=5&summary=true"))
                .isEqualTo(json("{batch_count: 0, records: 0, start_time: null, end_time: null}"));
    }
}
