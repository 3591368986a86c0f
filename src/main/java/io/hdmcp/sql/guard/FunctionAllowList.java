package io.hdmcp.sql.guard;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** The functions that a query may call, from {@code functions.txt}. */
final class FunctionAllowList {
    /** The sections of that file, which says what each means. */
    enum Kind {
        FIXED,
        PICKS,
        ELEMENT,
        JOINS,
        WRAPS,
        ENCODES,
        SPLITS,
        GATHERS,
        REPEATS,
        SEPARATES,
        REPLACES,
        FORMATS,
        SELECTS,
        TRANSFORMS,
        REDUCES,
        COMPARES,
        REFUSED
    }

    private static final Map<String, Kind> KINDS = read();

    private FunctionAllowList() {}

    static Kind kindOf(String function) {
        Kind kind = KINDS.get(function);
        if (kind == null || kind == Kind.REFUSED) {
            throw new Failure(
                    kind == null ? INVALID_SQL : ErrorCode.REFUSED,
                    "The function " + Failure.quote(function)
                            + (kind == null ? " does not exist here." : " is not allowed, and no setting allows it.")
                            + " Use DuckDB's ordinary aggregate, number, text, time and list functions, GROUP BY for the most frequent values, and <<=, ip_prefix, family and ip_number for addresses.");
        }
        return kind;
    }

    private static Map<String, Kind> read() {
        try (InputStream in = requireNonNull(FunctionAllowList.class.getResourceAsStream("functions.txt"))) {
            Map<String, Kind> kinds = new HashMap<>();
            Kind section = Kind.FIXED;
            for (String word : new String(in.readAllBytes(), UTF_8)
                    .replaceAll("#.*", "")
                    .strip()
                    .split("\\s+", -1)) {
                if (word.startsWith("[")) {
                    section = Kind.valueOf(word.replaceAll("\\W", "").toUpperCase(Locale.ROOT));
                } else {
                    kinds.put(word, section);
                }
            }
            return Map.copyOf(kinds);
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
