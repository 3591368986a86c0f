package io.hdmcp.sql.pushdown;

/** A condition or an aggregation cannot be pushed down to the connector. {@code reason} is shown to the caller. */
final class NotPushableException extends RuntimeException {
    final String reason;

    NotPushableException(String reason) {
        super(reason, null, false, false);
        this.reason = reason;
    }
}
