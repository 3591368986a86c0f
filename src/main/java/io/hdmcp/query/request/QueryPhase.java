package io.hdmcp.query.request;

import java.util.Locale;

/** The steps of a query, in order. */
public enum QueryPhase {
    PARSING("queued"),
    QUEUED("queued"),
    PLANNING("fetching"),
    FETCHING("fetching"),
    EVALUATING("evaluating");

    /** The {@code state} that a query's status reports during this phase. */
    public final String state;

    QueryPhase(String state) {
        this.state = state;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
