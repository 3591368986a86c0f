package io.hdmcp.connector.files.column;

import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;

/** A value that shows why a column has a type, with the file and line that hold it. */
public record Evidence(InferredType inferredType, String location, String value) {
    /** Longer than any message quotes, so truncating a value does not change a message. */
    private static final int MAX_VALUE_CHARACTERS = 256;

    public Evidence {
        value = value.substring(0, Math.min(value.length(), MAX_VALUE_CHARACTERS));
    }

    Evidence orWider(Evidence other) {
        return other.inferredType.compareTo(inferredType) > 0 ? other : this;
    }

    public SetupException error(String column, String what) {
        return new SetupException(
                location + ": column " + Failure.quote(column) + " holds " + Failure.quote(value) + ", " + what);
    }
}
