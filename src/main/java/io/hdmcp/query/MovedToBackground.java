package io.hdmcp.query;

import io.hdmcp.query.history.QueryState;

/** Ends a call whose query is taking long, and goes on in the background. */
public final class MovedToBackground extends RuntimeException {
    public final transient QueryState state;

    MovedToBackground(QueryState state) {
        super(null, null, false, false);
        this.state = state;
    }
}
