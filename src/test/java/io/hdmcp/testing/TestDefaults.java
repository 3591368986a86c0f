package io.hdmcp.testing;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Lets a test wait long on a slow machine, and no longer than needed on a fast one. JUnit finds it by its service file. */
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
