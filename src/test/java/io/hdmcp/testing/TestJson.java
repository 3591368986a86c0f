package io.hdmcp.testing;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.UncheckedIOException;

public final class TestJson {
    private static final ObjectMapper RELAXED = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES)
            .build();
    private static final ObjectMapper STRICT = new ObjectMapper();

    private TestJson() {}

    /** Parses JSON that is written in a test, allowing single quotes and unquoted keys. */
    public static JsonNode json(String text) {
        return read(RELAXED, text);
    }

    /** Parses the service's output, which must be standard JSON. */
    public static JsonNode strictJson(String text) {
        return read(STRICT, text);
    }

    private static JsonNode read(ObjectMapper mapper, String text) {
        try {
            return mapper.readTree(text);
        } catch (IOException broken) {
            throw new UncheckedIOException(broken);
        }
    }
}
