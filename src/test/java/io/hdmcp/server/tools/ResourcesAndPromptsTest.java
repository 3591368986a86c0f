package io.hdmcp.server.tools;

import static io.hdmcp.testing.TestJson.strictJson;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ResourcesAndPromptsTest {
    @AutoClose
    private static ScriptedProxy proxy;

    @AutoClose
    private static RunningService service;

    private final McpClient client = service.client();

    @BeforeAll
    static void start() throws Exception {
        proxy = new ScriptedProxy().withEvents(60);
        proxy.datasets = ScriptedProxy.EVENTS.replace("name: 'events'", "name: 'é v/e+n%ts'");
        service = RunningService.withConnectorList(
                "proxies: {prod: {url: '%1$s'}, shut: {url: '%1$s/shut'}}".formatted(proxy.url()));
        proxy.intercept =
                request -> request.path().startsWith("/shut") ? ScriptedProxy.Reply.error(403, "not you") : null;
    }

    private JsonNode read(String uri) throws Exception {
        return client.ask("resources/read", "uri: '" + uri + "'");
    }

    @Test
    void whatIsListedCanBeRead() throws Exception {
        List<String> uris = client.ask("resources/list", "").findValuesAsText("uri");
        assertThat(uris).hasSize(2);
        assertThat(read(uris.get(0)).at("/result/contents/0/text").asText())
                .isEqualTo(Files.readString(Path.of("docs/reference/sql.md")));
        JsonNode schema =
                strictJson(read(uris.get(1)).at("/result/contents/0/text").asText());
        assertThat(schema.findValuesAsText("name")).containsExactly("é v/e+n%ts", "n", "t");
    }

    @Test
    void aMissingResourceIsNotAProxyThatFails() throws Exception {
        for (String uri :
                List.of("hd://schema/prod/other", "hd://schema/other/events", "hd://schema/prod/%zz", "file:///x")) {
            assertThat(read(uri).at("/error/code").asInt()).isEqualTo(-32002);
            assertThat(read(uri).at("/error/data/uri").asText()).isEqualTo(uri);
        }
        assertThat(read("hd://schema/shut/events").at("/error/message").asText())
                .startsWith("REFUSED: ")
                .contains("not you");
    }

    @Test
    void everyPromptFillsItsPlaceholdersAndArgumentsStayText() throws Exception {
        JsonNode prompts = client.ask("prompts/list", "").at("/result/prompts");
        assertThat(prompts).hasSize(4);
        for (JsonNode prompt : prompts) {
            String arguments = prompt.at("/arguments/0/required").asBoolean() ? "address: '::1'" : "";
            assertThat(text(prompt.get("name").asText(), arguments))
                    .contains("describe_hd")
                    .doesNotContain("{");
        }
        assertThat(text("investigate_host", "address: '$1 {period}', period: 'week'"))
                .startsWith("Investigate $1 {period} over the last week.");
        assertThat(client.ask("prompts/get", "name: 'investigate_host'")
                        .at("/error/message")
                        .asText())
                .contains("needs the argument address");
        assertThat(client.ask("prompts/get", "name: 'top_talkers', arguments: {perod: 'day'}")
                        .at("/error/message")
                        .asText())
                .contains("no argument 'perod'");
    }

    private String text(String prompt, String arguments) throws Exception {
        return client.ask("prompts/get", "name: '" + prompt + "', arguments: {" + arguments + "}")
                .at("/result/messages/0/content/text")
                .asText();
    }
}
