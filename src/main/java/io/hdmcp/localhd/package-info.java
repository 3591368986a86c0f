/**
 * An in-process HD cluster that uses the real protocol. It serves the demo and, under the {@code local} command, users'
 * files. {@link io.hdmcp.localhd.LocalHdInstance} is the entry point: a verticle that answers as the Proxy on its event
 * loop, and sends each stream of records from a separate thread.
 *
 * <p>{@code store} defines the datasets that the cluster serves. {@code demo} generates the demo dataset, and
 * {@code files} builds datasets from the segments of imported files.
 */
package io.hdmcp.localhd;
