package io.hdmcp.engine.process;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/**
 * Returns the unused part of the service's own heap to the system. A JVM with no -Xmx lets the heap fill with garbage
 * during large fetches, and would keep that memory while the engine needs it. One thread uses it.
 */
final class HeapTrimmer {
    private static final long MIN_GROWTH_BYTES = 100_000_000;

    private long trimmedBytes;

    /** Returns whether it has paused the service for a full collection. */
    boolean trimIfGrown() {
        if (Runtime.getRuntime().totalMemory() < trimmedBytes + MIN_GROWTH_BYTES) {
            return false;
        }
        if (trimmedBytes == 0) {
            // By default, the heap would stay at three times its content.
            HotSpotDiagnosticMXBean jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
            jvm.setVMOption("MinHeapFreeRatio", "10");
            jvm.setVMOption("MaxHeapFreeRatio", "30");
        }
        System.gc();
        trimmedBytes = Runtime.getRuntime().totalMemory();
        return true;
    }
}
