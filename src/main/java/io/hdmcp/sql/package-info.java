/**
 * Checks and rewrites a caller's SQL, and works out which records it needs. {@link io.hdmcp.sql.GuardedQuery} is the
 * entry point, and produces an {@link io.hdmcp.sql.ExecutableStatement}. The code calls DuckDB's parser and planner
 * through {@link io.hdmcp.sql.parse.SqlParser}, which blocks, so it runs on the engine's workers.
 *
 * <p>{@code parse} wraps DuckDB's syntax tree, and {@code guard} refuses what is not allowed. {@code rewrite}
 * translates addresses, parameters and the current time. {@code pushdown} derives the filter, columns and grouping that
 * a store can apply to each dataset. {@code time} checks conditions on time against the window, and distinguishes local
 * times from UTC.
 */
package io.hdmcp.sql;
