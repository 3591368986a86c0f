package io.hdmcp.engine.process;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/**
 * Releases the unused part of the service's own heap to the operating system. A JVM with no -Xmx lets the heap fill
 * with garbage during large fetches, and would keep that memory while the engine needs it. Not thread-safe.
 */
final class HeapTrimmer {
    private static final long MIN_GROWTH_BYTES = 100_000_000;

    private long trimmedBytes;

    /** Runs a full garbage collection, which pauses the service, if the heap has grown. Returns whether it ran one. */
    boolean trimIfGrown() {
        if (Runtime.getRuntime().totalMemory() < trimmedBytes + MIN_GROWTH_BYTES) {
            return false;
        }
        if (trimmedBytes == 0) {
            // By default, the heap would shrink only to three times the size of its live objects.
            HotSpotDiagnosticMXBean jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
            jvm.setVMOption("MinHeapFreeRatio", "10");
            jvm.setVMOption("MaxHeapFreeRatio", "30");
        }
        System.gc();
        trimmedBytes = Runtime.getRuntime().totalMemory();
        return true;
    }
}
