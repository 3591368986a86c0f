package io.hdmcp.testing;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Gives Awaitility a long timeout for slow machines, and a short poll interval for fast ones. JUnit loads this
 * extension through its service file.
 */
public final class TestDefaults implements BeforeAllCallback {
    @Override
    public void beforeAll(ExtensionContext context) {
        Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
        Awaitility.setDefaultPollDelay(Duration.ZERO);
        Awaitility.setDefaultPollInterval(Duration.ofMillis(20));
        // The JDK's HTTP server writes headers and body separately, which Nagle's algorithm would delay.
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }
}
