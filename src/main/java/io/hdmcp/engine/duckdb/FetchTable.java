package io.hdmcp.engine.duckdb;

import io.hdmcp.segment.SegmentTable;
import java.io.Serializable;

/** One table of a fetch, and the number of its rows that lie in the window. */
public record FetchTable(SegmentTable source, long rows) implements Serializable {}
