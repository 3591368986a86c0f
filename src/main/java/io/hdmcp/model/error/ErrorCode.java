package io.hdmcp.model.error;

/** Why a call failed. Each code says whose problem it is, and so what the caller should do next. */
public enum ErrorCode {
    /** The caller passed an invalid argument. */
    INVALID_ARGUMENT,
    /** The caller's SQL is invalid, or cannot be answered correctly as written. */
    INVALID_SQL,
    /** A rule forbids the request, so retrying cannot help. */
    REFUSED,
    /** The fetch does not exist, so the caller should fetch again. */
    NO_FETCH,
    /** The caller's SQL needs records that the fetch does not hold. */
    NOT_FETCHED,
    /** The request exceeds a limit, so the caller should ask for less data. */
    TOO_LARGE,
    /** The service is temporarily out of capacity, so the caller should try again shortly. */
    BUSY,
    /** The deadline passed, because the query or the connector was too slow. */
    TIMEOUT,
    /** The call was cancelled, so nobody is at fault. */
    CANCELLED,
    /** The connector is unreachable, or its reply was invalid. */
    UPSTREAM,
    /** Some records did not arrive, because of a fault in the connector or the network. */
    INCOMPLETE,
    /** The service has a bug. */
    INTERNAL
}
