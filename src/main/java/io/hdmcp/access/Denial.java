package io.hdmcp.access;

/** Turns an HTTP request away. Its message never repeats a credential. */
final class Denial extends RuntimeException {
    final int status;

    Denial(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }
}
