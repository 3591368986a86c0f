package io.hdmcp.connector.files.format;

import java.io.IOException;

/** A file that is read as a whole is cut short or damaged. If it has only just changed, it may still be being written. */
public final class DamagedFileException extends IOException {
    /** {@code message} names the file, and is shown to the user. */
    public DamagedFileException(String message) {
        super(message);
    }
}
