package io.hdmcp.connector;

import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;

/** A store met one of its limits while it grouped a window. It may still be able to send the records. */
public final class AggregationFailure extends Failure {
    /** A sentence that says what happened. */
    public final String description;

    public AggregationFailure(ErrorCode code, String description) {
        super(code, description + " Use a shorter window, or group by fewer columns.");
        this.description = description;
    }
}
