/**
 * The endpoints that clients connect to. They turn each request into a call on
 * {@link io.hdmcp.query.CoordinatorClient}. The entry points are {@link io.hdmcp.server.mcp.transport.McpRouter} for
 * MCP over HTTP, {@link io.hdmcp.server.mcp.transport.StdioTransport} for MCP over stdio, and
 * {@link io.hdmcp.server.stream.StreamRouter} for streamed results. Each HTTP endpoint is a verticle whose state
 * belongs to its own event loop. The stdio transport reads and writes on threads of its own, and dispatches on an event
 * loop.
 *
 * <p>{@code http} holds the code that every port shares, {@code mcp} implements the protocol, and {@code tools} has one
 * class for each tool. {@code explore} serves the web page, {@code export} serves export downloads, {@code metrics}
 * serves Prometheus metrics, and {@code cluster} forwards a request to the replica that owns the id in the request.
 */
package io.hdmcp.server;
