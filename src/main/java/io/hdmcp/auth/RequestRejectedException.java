package io.hdmcp.auth;

import static java.util.Objects.requireNonNull;

/** Rejects an HTTP request. Its message never repeats a credential. */
public final class RequestRejectedException extends RuntimeException {
    public final int status;

    public RequestRejectedException(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
