package io.hdmcp.model;

import java.text.Normalizer;

/** Names and texts as SQL treats them. */
public final class SqlNames {
    private SqlNames() {}

    /** Equal for two names that SQL takes for the same: it ignores the case of ASCII letters, and of no others. */
    public static String foldCase(String name) {
        char[] letters = name.toCharArray();
        for (int i = 0; i < letters.length; i++) {
            if (letters[i] < 128) {
                letters[i] = Character.toLowerCase(letters[i]);
            }
        }
        return new String(letters);
    }

    /** Quoted only if it has to be, short of knowing every keyword. */
    public static String quotedIfNeeded(String name) {
        return name.matches(
                        "(?i)(?!(all|default|desc|end|from|group|in|limit|offset|order|table|to|when|window)$)[a-z_][a-z0-9_]*")
                ? name
                : quoted(name);
    }

    /** A string constant with exactly this value. */
    public static String literal(String text) {
        String quoted = "'" + text.replace("'", "''") + "'";
        return text.contains("\0") ? "(" + quoted.replace("\0", "' || chr(0) || '") + ")" : quoted;
    }

    public static String quoted(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /** A dataset's or column's name in SQL. Accents that a Mac saves apart from their letters are put back first. */
    public static String identifier(String text) {
        return Normalizer.normalize(text, Normalizer.Form.NFC)
                .replaceAll("^[\\s\\pZ]+|[\\s\\pZ]+$", "")
                .replaceAll("[^\\p{L}\\p{Nd}_]", "_");
    }
}
