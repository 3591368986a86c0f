/**
 * An HD cluster inside one process, which serves the demo, and under the {@code local} command users' files, over the real protocol.
 * {@link io.hdmcp.localhd.LocalHdInstance} is the entry point. It is a verticle that answers as the Proxy on its event
 * loop, and sends each stream of records from a thread of its own.
 *
 * <p>{@code store} defines the datasets that it serves. {@code demo} generates one, and {@code files} converts the
 * others from the segments of imported files.
 */
package io.hdmcp.localhd;
