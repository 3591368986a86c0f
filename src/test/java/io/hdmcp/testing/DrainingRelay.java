package io.hdmcp.testing;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Relays TCP connections to a loopback port, and always closes the server's side cleanly. The ClickHouse server in
 * chdb's library aborts when a native connection is reset, and another shard resets its connection whenever it abandons
 * a statement.
 */
final class DrainingRelay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();

    DrainingRelay(int targetPort) throws IOException {
        threads.execute(() -> {
            try {
                while (true) {
                    Socket client = listener.accept();
                    threads.execute(() -> relay(client, targetPort));
                }
            } catch (IOException closed) {
                threads.shutdown();
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    private void relay(Socket client, int targetPort) {
        try (client;
                Socket server = new Socket(InetAddress.getLoopbackAddress(), targetPort)) {
            threads.execute(() -> copy(client, server));
            copy(server, client);
            server.getInputStream().transferTo(OutputStream.nullOutputStream());
        } catch (IOException serverIsGone) {
            // The client sees its connection close.
        }
    }

    private static void copy(Socket from, Socket to) {
        try (Closeable endOfData = to::shutdownOutput) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException oneSideIsGone) {
            // The other side sees the end of the data.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
