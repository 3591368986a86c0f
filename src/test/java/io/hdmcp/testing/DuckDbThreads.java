package io.hdmcp.testing;

import io.hdmcp.engine.duckdb.DuckDbSession;
import java.util.Arrays;

/** Tells from the JVM's stack traces what the engine's workers are doing. */
public final class DuckDbThreads {
    private DuckDbThreads() {}

    /** Whether a worker has begun to evaluate a statement. A query's phase changes earlier, when it is queued. */
    public static boolean isEvaluating() {
        return Thread.getAllStackTraces().values().stream()
                .flatMap(Arrays::stream)
                .anyMatch(frame -> frame.getMethodName().equals("evaluate")
                        && frame.getClassName().equals(DuckDbSession.class.getName()));
    }
}
