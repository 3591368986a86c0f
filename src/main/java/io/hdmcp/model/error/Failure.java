package io.hdmcp.model.error;

import static io.hdmcp.model.error.ErrorCode.INTERNAL;
import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An expected error, worded for the caller as "What happened. What to do next." */
public class Failure extends RuntimeException {
    private static final Logger LOG = LoggerFactory.getLogger(Failure.class);
    private static final int MAX_QUOTED_CHARACTERS = 200;

    private final ErrorCode code;

    public Failure(ErrorCode code, String message) {
        super(message, null, false, false);
        this.code = code;
    }

    /**
     * Returns {@code thrown} if it is a Failure. Any other error is logged, and becomes an INTERNAL failure that hides
     * the details from the caller.
     */
    public static Failure from(Throwable thrown) {
        return from(thrown, null);
    }

    public static Failure from(Throwable thrown, @Nullable String queryId) {
        if (thrown instanceof Failure failure) {
            return failure;
        }
        (queryId == null ? LOG.atError() : LOG.atError().addKeyValue("query_id", queryId))
                .setCause(thrown)
                .log("Unexpected error");
        return new Failure(INTERNAL, "The service met an unexpected error. Its log has the details; report it.");
    }

    /**
     * Quotes untrusted text for a message or a log line, truncating it and replacing control characters with spaces.
     */
    public static String quote(String text) {
        String start = text.codePoints()
                .limit(MAX_QUOTED_CHARACTERS)
                .map(character -> Character.isISOControl(character) ? ' ' : character)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
        return "'" + start + (start.length() < text.length() ? "...'" : "'");
    }

    public ErrorCode code() {
        return code;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }

    public String text() {
        return code + ": " + getMessage();
    }
}
