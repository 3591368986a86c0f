package io.hdmcp.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.OptionalLong;

/** The JSON configuration that the whole service shares. Parsing is strict, and keeps numbers exact. */
public final class Json {
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    private static final ObjectWriter WRITER = MAPPER.writer();
    private static final ObjectMapper LENIENT_MAPPER = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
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

    /** Parses JSON that may contain NaN and Infinity, as DuckDB's does. Duplicate keys are not detected. */
    public static JsonNode parseLenient(String text) throws IOException {
        return LENIENT_MAPPER.readTree(text);
    }

    public static JsonNode parse(String text) throws IOException {
        return parse(text.getBytes(UTF_8));
    }

    public static byte[] bytes(JsonNode node) {
        return write(WRITER, node);
    }

    public static String toAsciiString(JsonNode node) {
        return new String(
                write(
                        WRITER.with(JsonWriteFeature.ESCAPE_NON_ASCII)
                                .without(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8),
                        node),
                UTF_8);
    }

    /** Serializes with sorted keys, so that objects that differ only in key order produce the same bytes. */
    public static byte[] sortedBytes(JsonNode node) {
        return write(MAPPER.writer().with(JsonNodeFeature.WRITE_PROPERTIES_SORTED), node);
    }

    private static byte[] write(ObjectWriter writer, JsonNode node) {
        try {
            return writer.writeValueAsBytes(node);
        } catch (JsonProcessingException tooDeep) {
            throw new UncheckedIOException(tooDeep);
        }
    }

    /** Serializes {@code node} once, and returns a node that reuses that text in every document that includes it. */
    public static JsonNode preSerialized(JsonNode node) {
        return JsonNodeFactory.instance.rawValueNode(
                new RawValue(new SerializedString(new String(bytes(node), UTF_8))));
    }

    /** Returns whether the node is missing or null. Every protocol that the service uses treats the two alike. */
    public static boolean isAbsent(JsonNode node) {
        return node.isMissingNode() || node.isNull();
    }

    /**
     * Returns the node's value if it is a whole number from {@code min} to {@code max}. 5.0 counts as a whole number.
     */
    public static OptionalLong wholeNumber(JsonNode node, long min, long max) {
        boolean fits = node.isNumber()
                && node.canConvertToLong()
                && node.canConvertToExactIntegral()
                && node.longValue() >= min
                && node.longValue() <= max;
        return fits ? OptionalLong.of(node.longValue()) : OptionalLong.empty();
    }
}
