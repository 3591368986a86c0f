package io.hdmcp.engine.duckdb;

import java.io.Serializable;

/**
 * Counts of the rows in a table's segments.
 *
 * @param inWindow the rows in the window
 * @param stillOpen the rows that began before the window and were still open during it
 */
public record RowCounts(long inWindow, long stillOpen) implements Serializable {}
