package io.hdmcp.engine.process;

import java.io.IOException;
import java.nio.file.Path;

/** Starts an engine process. The product uses {@link EngineCommand}, and most tests a cheaper one. */
public interface EngineLauncher {
    /** {@code temp} is a folder of the process's own, from which native libraries can be loaded. */
    Process start(boolean isShared, long maxHeapBytes, Path temp) throws IOException;
}
