package io.hdmcp.sql.pushdown;

/** A condition cannot be pushed down to the connector. {@code reason} is for the caller. */
final class NotPushableException extends RuntimeException {
    final String reason;

    NotPushableException(String reason) {
        super(reason, null, false, false);
        this.reason = reason;
    }
}
