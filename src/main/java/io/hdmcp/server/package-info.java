/**
 * The endpoints that clients connect to. They turn each request into a call on
 * {@link io.hdmcp.query.CoordinatorClient}. The entry points are {@link io.hdmcp.server.mcp.transport.McpRouter} for
 * MCP over HTTP, {@link io.hdmcp.server.mcp.transport.StdioTransport} for MCP over stdio, and
 * {@link io.hdmcp.server.stream.StreamRouter} for streamed results. Each HTTP endpoint is a verticle whose state
 * belongs to its own event loop. The stdio transport reads and writes on threads of its own, and dispatches on an
 * event loop.
 *
 * <p>{@code http} holds what every port shares, {@code mcp} the protocol, and {@code tools} one class for each tool.
 * {@code explore} serves the web page, {@code export} the links to exports, {@code metrics} serves Prometheus, and {@code cluster} forwards a request to the
 * replica that owns its id.
 */
package io.hdmcp.server;
