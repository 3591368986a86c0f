package io.hdmcp.cli;

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Handles SIGTERM and SIGINT as a request to stop. With the JVM's own handlers, even a clean stop would exit with 143
 * or 130.
 */
final class StopSignals {
    private StopSignals() {}

    /**
     * Runs {@code stop} on the first signal, and exits at once on the second. It uses reflection because javac's
     * warning about sun.misc cannot be suppressed.
     */
    static void onStop(Runnable stop) {
        AtomicBoolean isStopping = new AtomicBoolean();
        Runnable handle = () -> {
            if (isStopping.getAndSet(true)) {
                System.exit(1);
            }
            stop.run();
        };
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            Object instance = Proxy.newProxyInstance(
                    StopSignals.class.getClassLoader(), new Class<?>[] {handler}, (self, method, arguments) -> {
                        handle.run();
                        return null;
                    });
            for (String name : List.of("TERM", "INT")) {
                signal.getMethod("handle", signal, handler)
                        .invoke(null, signal.getConstructor(String.class).newInstance(name), instance);
            }
        } catch (ReflectiveOperationException missing) {
            throw new LinkageError("This JVM lacks the module jdk.unsupported", missing);
        }
    }
}
