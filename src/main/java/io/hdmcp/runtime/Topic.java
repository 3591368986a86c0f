package io.hdmcp.runtime;

/** An event-bus address that takes a {@code Q} and answers with an {@code R}. */
@SuppressWarnings("UnusedTypeParameter") // They tie each sender to the handler in TypedEventBus.
public record Topic<Q, R>(String address) {}
