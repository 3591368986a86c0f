/**
 * Takes a query from admission to its result. {@link io.hdmcp.query.CoordinatorClient} is the entry point, and may be
 * called from any event loop. It sends each request to the {@link io.hdmcp.query.Coordinator}, a verticle whose one
 * event loop owns the state of all queries. Work that needs DuckDB is handed to the engine's workers.
 *
 * <p>{@code request} holds the requests and results, and {@code run} the admission, deadline and progress of a running
 * query. {@code plan} decides what to fetch, and {@code fetch} loads it and keeps it for follow-ups. {@code history}
 * records ended queries, {@code export} keeps results as files, and {@code doctor} checks the installation.
 */
package io.hdmcp.query;
