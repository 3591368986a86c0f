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

/** The engine process. It serves the service on its standard input and output, and ends when that input does. */
public final class EngineMain {
    private EngineMain() {}

    public static void main(String[] arguments) {
        MessagePipe pipe =
                new MessagePipe(new FileInputStream(FileDescriptor.in), new FileOutputStream(FileDescriptor.out));
        System.setOut(System.err);
        // Ctrl-C and systemd signal this process too, but the service needs it until its queries have drained.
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

    /** Returns if the engine cannot start, and throws once the service has gone. */
    public static void serve(MessagePipe pipe) throws IOException {
        Locale.setDefault(Locale.ROOT);
        // The driver passes timestamps in lists and structs through the JVM's zone, where an hour may not exist.
        TimeZone.setDefault(TimeZone.getTimeZone(ZoneOffset.UTC));
        TaskRunner runner;
        try {
            // The service sends its settings when it knows them, and the slowest step needs none.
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
