package io.hdmcp.connector.hd;

import static io.hdmcp.testing.TestJson.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.connector.Catalog;
import io.hdmcp.model.Dataset;
import io.hdmcp.testing.JsonMutator;
import io.hdmcp.testing.ScriptedProxy;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Mutates schemas and JSON-RPC requests. The parsers must accept each one or refuse it with a clear error. */
class FuzzTest {
    private final Random random = new Random(1);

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
            Catalog catalog = SchemaReader.read((ArrayNode) JsonMutator.of(good, random));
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
                String message =
                        JsonMutator.of(good.get(i % good.size()), random).toString();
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
