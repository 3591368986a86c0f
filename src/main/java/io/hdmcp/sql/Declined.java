package io.hdmcp.sql;

/** A condition cannot be put to the store. {@code why} is for the caller. */
final class Declined extends RuntimeException {
    final String why;

    Declined(String why) {
        super(why, null, false, false);
        this.why = why;
    }
}
