package io.hdmcp.connector.files.format;

import org.jspecify.annotations.Nullable;

/** A kind of text file whose records are lines. Such a file is read as it grows. */
public interface TextFormat extends RecordSyntax {
    /** One of a file's first lines that are not blank. */
    record Line(long number, String text) {}

    boolean isRecord(LineReader line);

    /** Null unless a line break inside quotes continues the record that begins in this line. */
    default @Nullable CellSplitter quotingAt(long line) {
        return null;
    }
}
