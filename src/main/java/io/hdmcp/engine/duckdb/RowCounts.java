package io.hdmcp.engine.duckdb;

import java.io.Serializable;

/** The rows of a table's segments that lie in the window, and those that began before it and were still open in it. */
public record RowCounts(long inWindow, long stillOpen) implements Serializable {}
