package io.hdmcp.testing;

import com.sun.jna.Function;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.StringArray;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;

/**
 * Runs the ClickHouse server that is inside chdb's library, until standard input closes. The arguments are the library,
 * the data folder and the configuration file.
 */
public final class EmbeddedClickHouse {
    /** The library accepts connections only while these statements run, so the last one sleeps for two hours. */
    private static final String SERVE =
            "SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP; SELECT sleep(3) FROM numbers(2400) SETTINGS max_block_size = 1";

    /** The offset of error_message in chdb's struct local_result_v2, after six fields of eight bytes. */
    private static final int ERROR_OFFSET = 48;

    private EmbeddedClickHouse() {}

    public static void main(String[] arguments) {
        var unused = CompletableFuture.runAsync(EmbeddedClickHouse::readInputToEnd)
                .whenComplete((closed, failed) -> Runtime.getRuntime().halt(0));
        String[] command = {"clickhouse", "--path=" + arguments[1], "--config-file=" + arguments[2], "--query=" + SERVE
        };
        NativeLibrary library = NativeLibrary.getInstance(arguments[0]);
        // The JVM uses SIGSEGV in normal operation, and ClickHouse's handler would treat that signal as a crash.
        library.getFunction("chdb_set_signal_handlers_enabled").invokeVoid(new Object[] {0});
        Function run = library.getFunction("query_stable_v2");
        Pointer error = run.invokePointer(new Object[] {command.length, new StringArray(command)})
                .getPointer(ERROR_OFFSET);
        System.err.println(error == null ? "The server's time is up." : error.getString(0));
        Runtime.getRuntime().halt(1);
    }

    private static void readInputToEnd() {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException failed) {
            throw new UncheckedIOException(failed);
        }
    }
}
