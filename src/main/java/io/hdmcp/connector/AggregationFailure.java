package io.hdmcp.connector;

import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;

/** The store exceeded one of its limits while aggregating a window. Fetching the raw records may still work. */
public final class AggregationFailure extends Failure {
    /** The sentence that says what happened, without the advice. */
    public final String description;

    public AggregationFailure(ErrorCode code, String description) {
        super(code, description + " Use a shorter window, or group by fewer columns.");
        this.description = description;
    }
}
