/**
 * Fetches windows of records from where they are stored. {@link io.hdmcp.connector.Connector} is the entry point:
 * {@code hd} implements it for an HD cluster, {@code clickhouse} for ClickHouse, and {@code files} for the user's
 * files. The first two share the HTTP client in {@code http}, and {@code records} turns their rows into columns.
 * {@code flows} writes the flow views.
 *
 * <p>A connector is called on the coordinator's event loop. HD's Storage Nodes send their records to
 * {@link io.hdmcp.connector.hd.receiver.DataReturnReceiver}, a verticle with an event loop of its own.
 */
package io.hdmcp.connector;
