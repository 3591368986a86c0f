package io.hdmcp.connector.clickhouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Json;
import java.util.HexFormat;

/** Quotes literals, identifiers and comments for ClickHouse SQL, so that their content cannot inject SQL. */
final class SqlQuoting {
    private SqlQuoting() {}

    static String literal(String text) {
        return quoted(text, '\'');
    }

    static String identifier(String text) {
        return quoted(text, '`');
    }

    /** Writes quotes, backslashes and all bytes outside printable ASCII in hex, so no other escaping rule is needed. */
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

    /** Returns a comment that holds JSON. Asterisks are escaped, so that the content cannot close the comment. */
    static String comment(JsonNode content) {
        return "/* " + Json.toAsciiString(content).replace("*", "\\u002a") + " */";
    }
}
