/**
 * Writes, pins and reads the immutable Parquet files that hold every fetch's records. Start at
 * {@link io.hdmcp.segment.Segment}. {@link io.hdmcp.segment.SegmentWriter} creates one, and
 * {@link io.hdmcp.segment.SegmentTable} builds the SQL that reads several in place. Segments live in a
 * {@link io.hdmcp.segment.ProcessFolder}. The methods here do file I/O, so they run on workers and import threads.
 */
package io.hdmcp.segment;
