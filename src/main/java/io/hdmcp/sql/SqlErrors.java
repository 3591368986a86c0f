package io.hdmcp.sql;

import static io.hdmcp.failure.Code.INVALID_SQL;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.failure.Failure;
import io.hdmcp.schema.SqlType;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Words the engine's errors for the caller, who wrote neither the rewrite nor the addresses' carrier type. */
public final class SqlErrors {
    static final String ADDRESS_FORMS = "Addresses work as in addr = '10.0.0.1', addr IN ('10.0.0.1', '10.0.0.2'),"
            + " addr <<= '10.0.0.0/8', ip_prefix(addr, 24), and addr::VARCHAR for text.";

    private static final int MAX_MESSAGE_CHARACTERS = 1000;
    private static final int CONTEXT_BYTES = 40;
    private static final Pattern CARRIER = Pattern.compile("\\b" + SqlType.ADDRESS_CARRIER + "\\b");
    /** The echo of the SQL that ran, overload listings, and advice to change settings that are locked. */
    private static final Pattern NOISE = Pattern.compile(
            "(?s)\\s*(\nLINE \\d+:|Candidate (functions|macros):|,? or SET |Use \"SET |Stack Trace:).*");

    /** How the engine reports a failure in one of {@link AddressFunctions}. */
    private static final String THROWN_BY_US = "Invalid Input Error: " + Failure.class.getName() + ": ";

    private SqlErrors() {}

    /** For an error met while running. */
    public static Failure of(String engineMessage) {
        return failure(engineMessage, "");
    }

    /** For an error document from the parser or the binder. */
    static Failure of(JsonNode error, String sql) {
        byte[] bytes = sql.getBytes(UTF_8);
        int position = error.path("position").asInt(-1);
        refuseRadixLiteral(bytes, position - 1);
        String where = "";
        if (position >= 0 && position < bytes.length) {
            long line = 1
                    + new String(bytes, 0, position, UTF_8)
                            .chars()
                            .filter(character -> character == '\n')
                            .count();
            String near = new String(bytes, position, Math.min(CONTEXT_BYTES, bytes.length - position), UTF_8);
            where = " See line " + line + ", at " + Failure.quote(near) + ".";
        }
        return failure(error.path("error_message").asText(), where);
    }

    /** DuckDB reads {@code flags & 0x12} as {@code flags & 0} with the alias x12, wherever an alias may stand. */
    static void refuseRadixLiteral(byte[] sql, int start) {
        if (start >= 0 && start + 1 < sql.length && sql[start] == '0' && "xXbBoO".indexOf(sql[start + 1]) >= 0) {
            throw new Failure(INVALID_SQL, "Numbers such as 0x1F and 0b101 are not supported. Write them in decimal.");
        }
    }

    private static Failure failure(String engineMessage, String where) {
        String message = NOISE.matcher(engineMessage.replace(THROWN_BY_US, ""))
                .replaceFirst("")
                .replaceAll("\\s+", " ")
                .strip();
        message = message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARACTERS));
        Matcher carrier = CARRIER.matcher(message.matches(".*[.!?]") ? message : message + ".");
        String advice = carrier.find() ? ADDRESS_FORMS : "Correct the SQL; describe_hd lists the columns.";
        return new Failure(INVALID_SQL, carrier.replaceAll(SqlType.ADDRESS.name()) + where + " " + advice);
    }
}
