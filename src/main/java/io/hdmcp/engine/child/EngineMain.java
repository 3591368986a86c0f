package io.hdmcp.engine.child;

import io.hdmcp.model.Json;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.segment.NativeLibraries;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.TimeZone;
import java.util.concurrent.CompletableFuture;

/**
 * The entry point of an engine process. The process talks to the service over standard input and output, and exits when
 * its input closes.
 */
public final class EngineMain {
    private EngineMain() {}

    public static void main(String[] arguments) {
        MessagePipe pipe =
                new MessagePipe(new FileInputStream(FileDescriptor.in), new FileOutputStream(FileDescriptor.out));
        System.setOut(System.err);
        // Ctrl-C and systemd also signal this process. This hook never returns, which keeps the process alive while the
        // service drains its queries.
        Runtime.getRuntime().addShutdownHook(new Thread(new CompletableFuture<>()::join));
        new Thread(() -> Json.bytes(Json.object()), "preload").start();
        int exitCode = 1;
        try {
            serve(pipe);
        } catch (IOException closed) {
            exitCode = 0;
        } catch (RuntimeException | Error bug) {
            System.err.println(bug);
        } finally {
            // An orderly exit would wait for statements that cannot be interrupted.
            Runtime.getRuntime().halt(exitCode);
        }
    }

    /**
     * Handles the service's messages. Returns only if the engine cannot start, and throws when the service has gone.
     */
    public static void serve(MessagePipe pipe) throws IOException {
        Locale.setDefault(Locale.ROOT);
        // The driver converts timestamps inside lists and structs through the JVM's time zone. In a zone with daylight
        // saving, a time in the skipped hour would be altered.
        TimeZone.setDefault(TimeZone.getTimeZone(ZoneOffset.UTC));
        TaskRunner runner;
        try {
            // Loading DuckDB is the slowest step and needs no settings, so it runs before waiting for them.
            NativeLibraries.loadDuckDb();
            runner = new TaskRunner((Message.Configure) pipe.receive(), pipe);
        } catch (SQLException | RuntimeException | LinkageError failed) {
            pipe.send(new Message.StartFailed(describe(failed)));
            return;
        }
        pipe.send(new Message.Ready());
        while (true) {
            runner.handle(pipe.receive());
        }
    }

    private static String describe(Throwable failed) {
        if (failed.getCause() != null) {
            return describe(failed.getCause());
        }
        return failed instanceof SetupException setup ? setup.getMessage() : failed + ".";
    }
}
