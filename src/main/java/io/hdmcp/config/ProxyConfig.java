package io.hdmcp.config;

import java.net.URI;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the Proxy list.
 *
 * @param embeddedToken set only for an instance inside this process, which has no token file
 */
public record ProxyConfig(
        String name,
        URI url,
        @Nullable Path tokenFile,
        @Nullable Path caFile,
        @Nullable Path certFile,
        @Nullable Path keyFile,
        FullScan fullScan,
        @Nullable String embeddedToken) {

    /** What to do with a query that has no start time. */
    public enum FullScan {
        ACKNOWLEDGE,
        ASK,
        REFUSE
    }

    public static ProxyConfig embedded(String name, URI url, String token) {
        return new ProxyConfig(name, url, null, null, null, null, FullScan.ACKNOWLEDGE, token);
    }

    public boolean isEmbedded() {
        return embeddedToken != null;
    }

    /** Leaves out the token. */
    @Override
    public String toString() {
        return name + " at " + url;
    }
}
