package io.hdmcp.connector.files.format;

import static java.util.Objects.requireNonNull;

/**
 * Thrown for a record that cannot be parsed, which the import then sets aside as a reject. The message is a clause with
 * no full stop.
 */
public final class BadRecord extends RuntimeException {
    public BadRecord(String reason) {
        super(reason, null, false, false);
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }

    public static BadRecord wrongWidth(int values, int columns) {
        return new BadRecord("the line has " + (values < columns ? "fewer" : "more") + " values than the " + columns
                + " that the header names");
    }
}
