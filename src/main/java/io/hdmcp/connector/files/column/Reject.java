package io.hdmcp.connector.files.column;

import org.jspecify.annotations.Nullable;

/**
 * A line or a value that could not be read.
 *
 * @param reason a clause with no full stop
 * @param advice what the user can do if the file is refused for it; a sentence, or empty
 * @param isWholeLine false if the rest of its row was kept
 * @param second the time of its row, in Unix seconds, if that is known
 */
public record Reject(
        long line,
        String reason,
        String advice,
        String text,
        boolean isWholeLine,
        @Nullable Long second) {
    public static Reject ofLine(long line, String reason, String advice, String text) {
        return new Reject(line, reason, advice, text, true, null);
    }

    /** How many of a file's lines, or of a column's values, may be unreadable before the whole is taken to be something else. */
    public static long maxTolerated(long total) {
        return 1 + total / 100;
    }
}
