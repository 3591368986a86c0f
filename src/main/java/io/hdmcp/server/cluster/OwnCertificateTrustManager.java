package io.hdmcp.server.cluster;

import io.vertx.core.Vertx;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import javax.net.ssl.X509TrustManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Trusts a replica only if it presents this service's own certificate, or a recent one. The usual checks do not work:
 * the certificate does not name a pod's address, and trusting its issuer would admit every other customer of that
 * issuer.
 */
final class OwnCertificateTrustManager implements X509TrustManager {
    private static final Logger LOG = LoggerFactory.getLogger(OwnCertificateTrustManager.class);
    /** Much shorter than the servers' reload interval, so that a renewed certificate is trusted before it is used. */
    private static final long RELOAD_MILLIS = 1000;

    /** Earlier certificates remain trusted, because the replicas do not all get a renewed certificate at once. */
    private static final int MAX_CERTIFICATES = 3;

    private final Path file;
    private final Deque<Certificate> newestFirst = new ConcurrentLinkedDeque<>();

    /** Blocks while it reads the certificate. */
    OwnCertificateTrustManager(Vertx vertx, Path file) {
        this.file = file;
        reload();
        vertx.setPeriodic(RELOAD_MILLIS, timer -> vertx.executeBlocking(this::reload));
    }

    private boolean reload() {
        try (InputStream chain = Files.newInputStream(file)) {
            Certificate leaf = CertificateFactory.getInstance("X.509").generateCertificate(chain);
            if (!newestFirst.contains(leaf)) {
                newestFirst.addFirst(leaf);
            }
            return newestFirst.size() > MAX_CERTIFICATES && newestFirst.removeLast() != null;
        } catch (IOException | CertificateException unusable) {
            LOG.debug("Cannot read the TLS certificate. The HTTP listener logs the warning for this.", unusable);
            return false;
        }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        if (!newestFirst.contains(chain[0])) {
            throw new CertificateException("The replica's certificate is not this service's own certificate");
        }
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        checkServerTrusted(chain, authType);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }
}
