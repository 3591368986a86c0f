package io.hdmcp.connector.files.format;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** A kind of file whose records are not lines. Such a file is read whole, and again whenever it changes. */
public interface Converter extends RecordSyntax {
    interface Output {
        /** {@code number} is the line in which the record begins, or its position in a binary file. */
        void add(long number, byte[] record) throws IOException, InterruptedException;
    }

    /**
     * Gives each record in this {@link RecordSyntax}. It may keep working files in {@code scratch}, which does not exist yet.
     *
     * @return a note for every answer from the file, if there is one
     */
    Optional<String> convert(InputFile file, Path scratch, Output out) throws IOException, InterruptedException;

    /** The word for what the numbers of its records count. */
    default String unit() {
        return "line";
    }
}
