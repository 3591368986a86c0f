package io.hdmcp.connector.clickhouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Json;
import java.util.HexFormat;

/** Writes values and names into ClickHouse's SQL, in which they stay what they are. */
final class SqlQuoting {
    private SqlQuoting() {}

    static String literal(String text) {
        return quoted(text, '\'');
    }

    static String identifier(String text) {
        return quoted(text, '`');
    }

    /** Every byte but a plain character goes in hex, which leaves no rule of escaping to get wrong. */
    private static String quoted(String text, char quote) {
        StringBuilder quoted = new StringBuilder().append(quote);
        for (byte each : text.getBytes(UTF_8)) {
            if (each >= ' ' && each <= '~' && "'`\\".indexOf(each) < 0) {
                quoted.append((char) each);
            } else {
                quoted.append("\\x").append(HexFormat.of().toHexDigits(each));
            }
        }
        return quoted.append(quote).toString();
    }

    /** With JSON in it, in which nothing can end it. */
    static String comment(JsonNode content) {
        return "/* " + Json.toAsciiString(content).replace("*", "\\u002a") + " */";
    }
}
