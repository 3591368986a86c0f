/**
 * Establishes who a caller is and what the caller may use. {@link io.hdmcp.auth.Authenticator} turns an HTTP request
 * into a {@link io.hdmcp.auth.Caller}, and {@link io.hdmcp.auth.AccessPolicy} decides which connectors and tools that
 * caller gets. An authenticator runs on the event loop of its endpoint. A caller is immutable, and travels with the
 * query to any thread.
 */
package io.hdmcp.auth;
