package io.hdmcp.query.request;

/**
 * The progress of a running query.
 *
 * @param estimatedRecords the number of records expected, or 0 if it is unknown, for example when the connector filters
 *     them
 */
public record QueryProgress(QueryPhase phase, long records, long estimatedRecords) {}
