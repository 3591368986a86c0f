package io.hdmcp.testing;

import static io.hdmcp.testing.TestJson.json;
import static io.hdmcp.testing.TestJson.strictJson;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Arrays;

/** The result of a tool call, with assertions. The accessors also check the structure that every result must have. */
public record ToolResult(JsonNode result) {
    public static ToolResult of(String response) {
        assertThat(strictJson(response).has("result")).as(response).isTrue();
        return new ToolResult(strictJson(response).get("result"));
    }

    public boolean isError() {
        return result.path("isError").asBoolean();
    }

    public String text() {
        assertThat(result.path("content")).hasSize(1);
        return result.at("/content/0/text").asText();
    }

    /** Asserts that the call succeeded, and returns its structured content. */
    public JsonNode value() {
        assertThat(isError()).as(text()).isFalse();
        assertThat(strictJson(text())).isEqualTo(result.get("structuredContent"));
        return result.get("structuredContent");
    }

    public ToolResult hasRows(String expected) {
        assertThat(value().get("rows").toString()).isEqualTo(json(expected).toString());
        return this;
    }

    /** Asserts that the result has each of the JSON members in {@code expected}, such as {@code row_count: 1}. */
    public ToolResult has(String expected) {
        json("{" + expected + "}")
                .properties()
                .forEach(key -> assertThat(String.valueOf(value().get(key.getKey())))
                        .as(key.getKey())
                        .isEqualTo(key.getValue().toString()));
        return this;
    }

    public String notes() {
        return value().get("notes").toString();
    }

    /** Returns the fetch id as a JSON member, ready to pass in a follow-up's arguments. */
    public String fetchId() {
        return "fetch_id: " + value().get("fetch_id");
    }

    public String queryId() {
        return "query_id: " + value().get("query_id");
    }

    public void failsWith(String code, String... fragments) {
        assertThat(isError()).as(text()).isTrue();
        assertThat(result.has("structuredContent")).isFalse();
        assertThat(text()).startsWith(code + ": ");
        Arrays.stream(fragments).forEach(fragment -> assertThat(text()).contains(fragment));
    }
}
