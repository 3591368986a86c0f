package io.hdmcp.testing;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/** Finds a port for a server that must know its port before it starts. */
public final class Ports {
    private Ports() {}

    /** The port is below the ephemeral range, so the kernel cannot give it to another socket before the server binds it. */
    public static int unused() throws IOException {
        for (int port : ThreadLocalRandom.current().ints(100, 10_000, 32_768).toArray()) {
            try (ServerSocket free = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return free.getLocalPort();
            } catch (BindException e) {
                // The port is taken, so the loop tries the next one.
            }
        }
        throw new IOException("No port is free.");
    }
}
