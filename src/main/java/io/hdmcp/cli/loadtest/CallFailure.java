package io.hdmcp.cli.loadtest;

import static java.util.Objects.requireNonNullElse;

import java.util.concurrent.TimeoutException;

/** A call that failed or got a wrong answer. The report counts these failures by {@code code}. */
final class CallFailure extends RuntimeException {
    static final String WRONG_ANSWER = "WRONG_ANSWER";

    final String code;

    CallFailure(String code, String detail) {
        super(detail, null, false, false);
        this.code = code;
    }

    static CallFailure from(Throwable cause) {
        if (cause instanceof CallFailure failure) {
            return failure;
        }
        return new CallFailure(
                cause instanceof TimeoutException ? "NO_ANSWER" : "CONNECTION",
                requireNonNullElse(cause.getMessage(), cause.toString()));
    }
}
