package io.hdmcp.model.error;

import static java.util.Objects.requireNonNull;

/** Something the operator supplied (a setting, a file, a port) cannot be used. The message says which and why. */
public final class SetupException extends RuntimeException {
    public SetupException(String message) {
        super(message, null, false, false);
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
