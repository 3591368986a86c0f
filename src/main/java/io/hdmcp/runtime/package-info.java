/**
 * The building blocks that the verticles share: messaging, timers, fair scheduling, cancellation and metrics.
 * {@link io.hdmcp.runtime.TypedEventBus} is how verticles call each other, and {@link io.hdmcp.runtime.Timers} is their
 * source of timeouts, which a test can replace. A {@link io.hdmcp.runtime.FairQueue} or a
 * {@link io.hdmcp.runtime.Cancellation} belongs to one event loop. Any thread may use {@link io.hdmcp.runtime.Metrics}.
 */
package io.hdmcp.runtime;
