/**
 * Evaluates statements in DuckDB, over the segments of a fetch. {@link io.hdmcp.engine.Engine} is the entry point, and
 * gives each fetch a {@link io.hdmcp.engine.FetchWorkspace}. The coordinator's event loop submits jobs to a workspace,
 * and they run one at a time on the threads of the worker pool.
 *
 * <p>{@code duckdb} holds the connections, {@code address} registers the IP address type with DuckDB, and
 * {@code result} reads a result into JSON rows.
 */
package io.hdmcp.engine;
