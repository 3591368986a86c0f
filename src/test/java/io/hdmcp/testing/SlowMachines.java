package io.hdmcp.testing;

import io.hdmcp.cli.RunningService;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** So that a test's outcome does not depend on the machine's speed. JUnit finds it by its service file. */
public final class SlowMachines implements BeforeAllCallback {
    private static boolean isWarm;

    /** A JVM's first query loads many classes, and would miss the short deadlines that some tests set. */
    @Override
    public void beforeAll(ExtensionContext context) throws Exception {
        Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
        boolean queriesInThisJvm = !context.getRequiredTestClass().getName().endsWith("IT");
        if (queriesInThisJvm && !isWarm) {
            isWarm = true;
            try (RunningService service = RunningService.withFlows()) {
                service.client().execute("SELECT count(*) FROM flows").hasRows("[[108]]");
            }
        }
    }
}
