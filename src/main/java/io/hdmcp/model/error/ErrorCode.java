package io.hdmcp.model.error;

/** Why a call failed. Each code says whose problem it is, and so what the caller should do next. */
public enum ErrorCode {
    /** The caller's: an argument is wrong. */
    INVALID_ARGUMENT,
    /** The caller's: the SQL is wrong, or cannot be given the right answer as written. */
    INVALID_SQL,
    /** A rule's: retrying cannot help. */
    REFUSED,
    /** The caller's: there is no such fetch, so fetch again. */
    NO_FETCH,
    /** The caller's: the fetch lacks records that the SQL needs. */
    NOT_FETCHED,
    /** The caller's: ask for less. */
    TOO_LARGE,
    /** The service's, for now: try again shortly. */
    BUSY,
    /** The caller's or the connector's: the deadline passed. */
    TIMEOUT,
    /** Nobody's: the caller gave up. */
    CANCELLED,
    /** The connector's: it is unreachable, or its reply made no sense. */
    UPSTREAM,
    /** The connector's or the network's: some records did not arrive. */
    INCOMPLETE,
    /** Ours: a bug. */
    INTERNAL
}
