package io.hdmcp.model;

import java.text.Normalizer;

/** Quotes and normalises SQL identifiers and string literals. */
public final class SqlNames {
    private SqlNames() {}

    /**
     * Returns the form in which DuckDB compares identifiers: ASCII letters are lower-cased, and others are unchanged.
     */
    public static String foldCase(String name) {
        char[] letters = name.toCharArray();
        for (int i = 0; i < letters.length; i++) {
            if (letters[i] < 128) {
                letters[i] = Character.toLowerCase(letters[i]);
            }
        }
        return new String(letters);
    }

    /** Quotes the name unless it is a plain identifier. Only the most common keywords are recognised and quoted. */
    public static String quotedIfNeeded(String name) {
        return name.matches(
                        "(?i)(?!(all|default|desc|end|from|group|in|limit|offset|order|table|to|when|window)$)[a-z_][a-z0-9_]*")
                ? name
                : quoted(name);
    }

    /** Returns a SQL string constant with exactly this value. */
    public static String literal(String text) {
        String quoted = "'" + text.replace("'", "''") + "'";
        return text.contains("\0") ? "(" + quoted.replace("\0", "' || chr(0) || '") + ")" : quoted;
    }

    public static String quoted(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /**
     * Converts text to a dataset or column name, replacing everything but letters and digits with underscores. The text
     * is first normalised to NFC, because macOS stores accents as separate characters.
     */
    public static String identifier(String text) {
        return Normalizer.normalize(text, Normalizer.Form.NFC)
                .replaceAll("^[\\s\\pZ]+|[\\s\\pZ]+$", "")
                .replaceAll("[^\\p{L}\\p{Nd}_]", "_");
    }
}
