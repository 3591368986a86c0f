package io.hdmcp.query;

import io.hdmcp.query.history.QueryState;

/** Ends a call without a result, because its query is taking long and now continues in the background. */
public final class MovedToBackground extends RuntimeException {
    public final transient QueryState state;

    MovedToBackground(QueryState state) {
        super(null, null, false, false);
        this.state = state;
    }
}
