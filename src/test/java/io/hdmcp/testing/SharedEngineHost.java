package io.hdmcp.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.engine.child.EngineMain;
import io.hdmcp.engine.child.MessagePipe;
import io.hdmcp.engine.process.EngineLauncher;
import io.hdmcp.segment.PrivateFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * Runs each test service's engine inside a shared host JVM, because starting a JVM for every test would triple the time
 * of the suite. The engine's code and messages are the product's. A hosted engine cannot be killed and its memory
 * cannot be measured, so a test that needs either uses {@link io.hdmcp.engine.process.EngineCommand}.
 */
public final class SharedEngineHost implements EngineLauncher {
    public static final SharedEngineHost INSTANCE = new SharedEngineHost();
    /** A host never frees an engine's memory, so it accepts only this many engines and exits after the last ends. */
    private static final int ENGINES_PER_HOST = 50;

    private UnixDomainSocketAddress address;
    private int engines;

    private SharedEngineHost() {}

    /** Runs the host JVM, which listens on a socket in its temp folder and exits when its standard input closes. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Path temp = Path.of(System.getProperty("java.io.tmpdir"));
        ExecutorService engines = Executors.newCachedThreadPool();
        Runnable exit = () -> {
            PrivateFiles.delete(temp);
            Runtime.getRuntime().halt(0);
        };
        var unused = CompletableFuture.supplyAsync(new Scanner(System.in, UTF_8)::hasNext)
                .thenRun(exit);
        ServerSocketChannel server =
                ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(socketIn(temp));
        System.out.println();
        for (int i = 0; i < ENGINES_PER_HOST; i++) {
            SocketChannel socket = server.accept();
            var unusedResult = engines.submit(() -> {
                try (socket) {
                    EngineMain.serve(new MessagePipe(inputOf(socket), outputOf(socket)));
                    return null;
                }
            });
        }
        engines.shutdown();
        engines.awaitTermination(1, TimeUnit.DAYS);
        exit.run();
    }

    private static UnixDomainSocketAddress socketIn(Path folder) {
        return UnixDomainSocketAddress.of(folder.resolve("socket"));
    }

    @Override
    public synchronized Process start(boolean isShared, long maxHeapBytes, Path unused) throws IOException {
        if (engines++ % ENGINES_PER_HOST == 0) {
            Path temp = Files.createTempDirectory("hd-mcp-engines-");
            Process host = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "--enable-native-access=ALL-UNNAMED",
                            "-XX:TieredStopAtLevel=1",
                            "-XX:+UseSerialGC",
                            "-Duser.timezone=America/Los_Angeles",
                            "-Djava.io.tmpdir=" + temp,
                            "-cp",
                            System.getProperty("java.class.path"),
                            SharedEngineHost.class.getName())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            assertThat(host.getInputStream().read()).as("the host is listening").isNotNegative();
            address = socketIn(temp);
        }
        return new HostedEngine(SocketChannel.open(address));
    }

    /** The streams from {@code Channels} are not used, because they share a lock and a read would block a write. */
    private static InputStream inputOf(SocketChannel socket) {
        return new InputStream() {
            @Override
            public int read() {
                throw new UnsupportedOperationException();
            }

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                return socket.read(ByteBuffer.wrap(bytes, offset, length));
            }
        };
    }

    private static OutputStream outputOf(SocketChannel socket) {
        return new OutputStream() {
            @Override
            public void write(int value) {
                throw new UnsupportedOperationException();
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                socket.write(ByteBuffer.wrap(bytes, offset, length));
            }
        };
    }

    /** Presents one hosted engine to the service as if it were a separate process. */
    private static final class HostedEngine extends Process {
        private final SocketChannel socket;

        HostedEngine(SocketChannel socket) {
            this.socket = socket;
        }

        @Override
        public OutputStream getOutputStream() {
            return outputOf(socket);
        }

        @Override
        public InputStream getInputStream() {
            return inputOf(socket);
        }

        @Override
        public InputStream getErrorStream() {
            return InputStream.nullInputStream();
        }

        @Override
        public long pid() {
            return Integer.MAX_VALUE;
        }

        @Override
        public int waitFor() {
            return 0;
        }

        @Override
        public int exitValue() {
            return 0;
        }

        @Override
        public void destroy() {
            try {
                socket.close();
            } catch (IOException failed) {
                throw new UncheckedIOException(failed);
            }
        }

        /** The service uses the handle only to kill the process, so every method of the handle closes the socket. */
        @Override
        public ProcessHandle toHandle() {
            return (ProcessHandle) Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {ProcessHandle.class}, (self, method, arguments) -> {
                        destroy();
                        return true;
                    });
        }
    }
}
