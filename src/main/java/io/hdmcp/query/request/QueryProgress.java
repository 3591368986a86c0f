package io.hdmcp.query.request;

/**
 * How far a query has come.
 *
 * @param estimatedRecords 0 if there is no telling, as when the connector filters them
 */
public record QueryProgress(QueryPhase phase, long records, long estimatedRecords) {}
