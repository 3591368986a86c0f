package io.hdmcp.connector.files.format;

import org.jspecify.annotations.Nullable;

/** The syntax of a text file whose records are lines. Such a file is read incrementally as it grows. */
public interface TextFormat extends RecordSyntax {
    /** One of a file's first non-blank lines, from which its syntax is detected. */
    record Line(long number, String text) {}

    /** Returns whether the current line is a record, rather than a header, a comment or a blank line. */
    boolean isRecord(LineReader line);

    /**
     * Returns the splitter that tracks quotes if the record on this line may contain quoted line breaks, and otherwise
     * null.
     */
    default @Nullable CellSplitter quotingAt(long line) {
        return null;
    }
}
