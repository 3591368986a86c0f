package io.hdmcp.engine.process;

import java.util.Locale;

/** Why an engine process ended. */
public enum ProcessEnd {
    /** It passed its memory limit. */
    MEMORY,
    /** It was within its own limit, but the other engine process needed the memory. */
    DISPLACED,
    /** One of its statements ignored a cancel or a deadline. */
    IGNORED_CANCEL,
    /** It ended by itself, or someone else killed it. */
    CRASH,
    /** The service had no more use for it. This is not counted as a restart. */
    RETIRED;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
