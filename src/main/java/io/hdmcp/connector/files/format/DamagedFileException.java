package io.hdmcp.connector.files.format;

import java.io.IOException;

/**
 * Thrown if a file that is read whole is truncated or corrupt. If the file has just changed, its writer may not have
 * finished.
 */
public final class DamagedFileException extends IOException {
    /** {@code message} names the file, and is shown to the user. */
    public DamagedFileException(String message) {
        super(message);
    }
}
