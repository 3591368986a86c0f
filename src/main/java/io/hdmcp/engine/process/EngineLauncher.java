package io.hdmcp.engine.process;

import java.io.IOException;
import java.nio.file.Path;

/** Starts an engine process. The product uses {@link EngineCommand}, and most tests use a faster substitute. */
public interface EngineLauncher {
    /** {@code temp} is the process's private temp folder, which must allow native libraries to be loaded. */
    Process start(boolean isShared, long maxHeapBytes, Path temp) throws IOException;
}
