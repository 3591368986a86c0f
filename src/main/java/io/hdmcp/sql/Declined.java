package io.hdmcp.sql;

/** A condition cannot be put to the store. {@code reason} is for the caller. */
final class Declined extends RuntimeException {
    final String reason;

    Declined(String reason) {
        super(reason, null, false, false);
        this.reason = reason;
    }
}
