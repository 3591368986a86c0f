package io.hdmcp.connector.files.format;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The syntax of a file whose records are not lines. Such a file is read whole, and is read again whenever it changes.
 */
public interface Converter extends RecordSyntax {
    interface Output {
        /** Accepts one record. {@code number} is the line on which it begins, or its ordinal in a binary file. */
        void add(long number, byte[] record) throws IOException, InterruptedException;
    }

    /**
     * Passes each of the file's records to {@code out}, in the form that {@link #newParser} parses.
     *
     * @param scratch a folder for temporary files, which the converter must create if it needs it
     * @return a note to add to every query result that reads the file, or empty
     */
    Optional<String> convert(InputFile file, Path scratch, Output out) throws IOException, InterruptedException;

    /** Returns what messages call a record's number, such as "line" or "flow". */
    default String unit() {
        return "line";
    }
}
