package io.hdmcp.sql.parse;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.model.error.Failure;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Prepares the caller's SQL for DuckDB's parser. SQL that would stall the parser is refused. Numbers such as 0x1F are
 * converted to decimal, because the parser would read 0 with the alias x1F.
 */
public final class SqlPreprocessor {
    /** Large enough for a list of several thousand addresses. */
    public static final int MAX_SQL_CHARACTERS = 128 * 1024;

    /**
     * Parsing time is quadratic in the length of a run of opening parentheses, and the parser cannot be interrupted.
     */
    private static final int MAX_NESTED_PARENTHESES = 500;

    private static final int CONTEXT_BYTES = 40;

    /** Matches an opening parenthesis that could be followed by another, possibly after a comment. */
    private static final Pattern NESTED_PARENTHESIS = Pattern.compile("\\((?!\\s*(?:[\\w'\")*]|-\\d))");

    /** Quoted text, a comment or a word. */
    static final Pattern TOKEN = Pattern.compile("(?s)[eE]'(?:[^'\\\\]++|\\\\.|'')*+'|'[^']*+'|\"[^\"]*+\""
            + "|(\\$(?:[a-zA-Z_]\\w*+)?\\$).*?(?:\\1|$)|--[^\\n\\r]*+|/\\*.*?(?:\\*/|$)|[\\w$\\P{ASCII}]++");

    private static final Pattern RADIX_NUMBER =
            Pattern.compile("(?i)0(x[0-9a-f][0-9a-f_]{0,99}|b[01][01_]{0,299}|o[0-7][0-7_]{0,99})");

    private final String normalized;
    private final byte[] original;

    /** Maps the byte offset in {@link #normalized} of each converted number to how far the text after it has moved. */
    private final NavigableMap<Integer, Integer> shifts = new TreeMap<>();

    public SqlPreprocessor(String sql) {
        if (sql.length() > MAX_SQL_CHARACTERS) {
            throw new Failure(TOO_LARGE, "The SQL is longer than " + MAX_SQL_CHARACTERS + " characters. Shorten it.");
        }
        // The parser would stop at a NUL, and the query would return the result of only the SQL before it.
        if (sql.indexOf('\0') >= 0 || !UTF_8.newEncoder().canEncode(sql)) {
            throw new Failure(INVALID_SQL, "The SQL contains a NUL character or half of a surrogate pair. Remove it.");
        }
        if (NESTED_PARENTHESIS.matcher(sql).results().count() > MAX_NESTED_PARENTHESES) {
            throw SyntaxTree.nestedTooDeeply();
        }
        this.original = sql.getBytes(UTF_8);
        this.normalized = withDecimalNumbers(sql);
    }

    private String withDecimalNumbers(String sql) {
        StringBuilder result = new StringBuilder();
        int copiedTo = 0;
        int bytes = 0;
        int shift = 0;
        for (Matcher token = TOKEN.matcher(sql); token.find(); ) {
            String word = token.group();
            if (word.charAt(0) == '0'
                    && RADIX_NUMBER.matcher(word).matches()
                    && !sql.startsWith(".", token.start() - 1)) {
                int radix = List.of(2, 8, 16).get("box".indexOf(Character.toLowerCase(word.charAt(1))));
                String digits = new BigInteger(word.substring(2).replace("_", ""), radix).toString();
                String before = sql.substring(copiedTo, token.start());
                bytes += before.getBytes(UTF_8).length;
                shift += digits.length() - word.length();
                shifts.put(bytes, shift);
                bytes += digits.length();
                result.append(before).append(digits);
                copiedTo = token.end();
            }
        }
        return result.append(sql, copiedTo, sql.length()).toString();
    }

    /**
     * Parses the SQL. Errors include a position only if {@code isAsWritten}, which means that the text is exactly what
     * the caller wrote.
     */
    public ParsedStatement parse(SqlParser parser, boolean isAsWritten) {
        IntFunction<String> describe = isAsWritten ? this::describeLocation : offset -> "";
        SyntaxTree tree = SyntaxTree.parse(normalized, parser, describe);
        checkNumbers(tree);
        return new ParsedStatement(normalized, tree, describe);
    }

    /**
     * Verifies the conversion of numbers against the syntax tree. Each converted number must have been parsed as a
     * number, and no number like 0x1F may remain.
     */
    private void checkNumbers(SyntaxTree tree) {
        byte[] parsed = normalized.getBytes(UTF_8);
        NavigableMap<Integer, Integer> unconfirmed = new TreeMap<>(shifts);
        SyntaxTree.forEachObject(tree.root(), node -> {
            int start = SyntaxTree.location(node);
            if (SyntaxTree.isClass(node, "CONSTANT")
                    && SyntaxTree.stringConstant(node).isEmpty()
                    && start >= 0) {
                int end = start + node.path("query_location_length").asInt();
                unconfirmed.subMap(start, end).clear();
                if (end < parsed.length && parsed[end - 1] == '0' && "xXbBoO".indexOf(parsed[end]) >= 0) {
                    unconfirmed.put(start, 0);
                }
            }
        });
        if (!unconfirmed.isEmpty()) {
            throw new Failure(
                    INVALID_SQL,
                    "A number like 0x1F cannot be read here." + describeLocation(unconfirmed.firstKey())
                            + " Write it in decimal.");
        }
    }

    /**
     * Returns a sentence that locates a byte offset of {@link #normalized} in the caller's original SQL, or an empty
     * string if the offset is unknown.
     */
    private String describeLocation(int offset) {
        Map.Entry<Integer, Integer> moved = shifts.lowerEntry(offset);
        int position = offset - (moved == null ? 0 : moved.getValue());
        if (offset < 0 || position < 0 || position >= original.length) {
            return "";
        }
        String[] lines = new String(original, 0, position, UTF_8).split("\n", -1);
        String near = new String(original, position, Math.min(CONTEXT_BYTES, original.length - position), UTF_8);
        return " See line " + lines.length + ", column " + (lines[lines.length - 1].length() + 1) + ", at "
                + Failure.quote(near) + ".";
    }
}
