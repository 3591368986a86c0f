/**
 * Reads the operator's configuration. {@link io.hdmcp.config.Settings} is the entry point for the environment
 * variables, which are read once at the start. {@link io.hdmcp.config.ConfigWatcher} is a verticle that follows
 * {@code proxies.yaml} and the named queries with vertx-config. It has the files parsed on worker threads, and
 * publishes each valid version from its event loop.
 */
package io.hdmcp.config;
