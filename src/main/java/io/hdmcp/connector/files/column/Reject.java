package io.hdmcp.connector.files.column;

import org.jspecify.annotations.Nullable;

/**
 * A line or a value that could not be read.
 *
 * @param reason a clause with no full stop
 * @param advice a sentence that tells the user what to do if the file is refused because of this reject, or empty
 * @param isWholeLine false if the rest of the row was kept
 * @param second the row's time in Unix seconds, or null if it is unknown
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

    /**
     * Returns how many of a file's lines, or of a column's values, may be unreadable. Any more suggest that the
     * detected format or type is wrong.
     */
    public static long maxTolerated(long total) {
        return 1 + total / 100;
    }
}
