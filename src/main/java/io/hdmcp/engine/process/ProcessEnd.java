package io.hdmcp.engine.process;

import java.util.Locale;

/** Why an engine process ended. */
public enum ProcessEnd {
    /** The process exceeded its memory limit. */
    MEMORY,
    /** The process was within its own limit, but the other engine process needed the memory. */
    DISPLACED,
    /** A statement did not stop when it was cancelled or its deadline passed. */
    IGNORED_CANCEL,
    /** The process exited unexpectedly, or something other than the service killed it. */
    CRASH,
    /** The service stopped a process that it did not need any more. This is not counted as a restart. */
    RETIRED;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
