package io.hdmcp.runtime;

/** An event-bus address whose requests have type {@code Q} and whose replies have type {@code R}. */
@SuppressWarnings("UnusedTypeParameter") // TypedEventBus uses the type parameters to match senders with handlers.
public record Topic<Q, R>(String address) {}
