/**
 * Evaluates statements in DuckDB, over the segments of a fetch. {@link io.hdmcp.engine.Engine} is the entry point, and
 * gives each fetch a {@link io.hdmcp.engine.FetchWorkspace}, to which the coordinator's event loop submits tasks.
 *
 * <p>The tasks run in a child process that can be killed. {@code process} is the service's side of that boundary, and
 * {@code child} is the other side. In the child, {@code duckdb} holds the connections, {@code address} registers the IP
 * address type with DuckDB, and {@code result} reads a result into JSON rows.
 */
package io.hdmcp.engine;
