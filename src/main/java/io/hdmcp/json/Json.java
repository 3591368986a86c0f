package io.hdmcp.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.Collection;
import java.util.OptionalLong;

/** The one JSON configuration: strict, and exact about numbers. */
public final class Json {
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    private Json() {}

    public static ObjectNode object() {
        return MAPPER.createObjectNode();
    }

    public static ArrayNode array() {
        return MAPPER.createArrayNode();
    }

    public static ArrayNode array(Collection<String> texts) {
        ArrayNode array = array();
        texts.forEach(array::add);
        return array;
    }

    public static JsonNode parse(byte[] bytes) throws IOException {
        try {
            return MAPPER.readTree(bytes);
        } catch (NumberFormatException exponentOutOfRange) {
            throw new IOException("a number is out of range", exponentOutOfRange);
        }
    }

    public static JsonNode parse(String text) throws IOException {
        return parse(text.getBytes(UTF_8));
    }

    public static byte[] bytes(JsonNode node) {
        return node.toString().getBytes(UTF_8);
    }

    /** Null counts as absent throughout the protocols that we speak. */
    public static boolean isAbsent(JsonNode node) {
        return node.isMissingNode() || node.isNull();
    }

    /** The node's value if it is a whole number from {@code min} to {@code max}; 5.0 is one. */
    public static OptionalLong whole(JsonNode node, long min, long max) {
        boolean fits = node.isNumber()
                && node.canConvertToLong()
                && node.canConvertToExactIntegral()
                && node.longValue() >= min
                && node.longValue() <= max;
        return fits ? OptionalLong.of(node.longValue()) : OptionalLong.empty();
    }
}
