package io.hdmcp.server.http;

import io.hdmcp.config.Settings;
import io.hdmcp.model.error.SetupException;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import javax.net.ssl.X509KeyManager;

/** Reads the server's TLS certificate and private key. */
final class ServerCertificate {
    private ServerCertificate() {}

    /**
     * Reads the files and checks that the key matches the certificate. A mismatched key would load, and then every
     * handshake would fail with nothing logged. Blocks.
     */
    static PemKeyCertOptions read(Vertx vertx, Settings.Tls files) {
        try {
            PemKeyCertOptions pem = new PemKeyCertOptions()
                    .setCertValue(Buffer.buffer(Files.readAllBytes(files.certificate())))
                    .setKeyValue(Buffer.buffer(Files.readAllBytes(files.key())));
            X509KeyManager keys =
                    (X509KeyManager) pem.getKeyManagerFactory(vertx).getKeyManagers()[0];
            String alias = pem.loadKeyStore(vertx).aliases().nextElement();
            PrivateKey key = keys.getPrivateKey(alias);
            Signature signature =
                    Signature.getInstance(key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "SHA256withRSA");
            signature.initSign(key);
            byte[] signed = signature.sign();
            signature.initVerify(keys.getCertificateChain(alias)[0].getPublicKey());
            if (!signature.verify(signed)) {
                throw new GeneralSecurityException("the key does not match the certificate");
            }
            return pem;
        } catch (Exception unusable) {
            throw new SetupException("Cannot use HD_MCP_TLS_CERT_FILE and HD_MCP_TLS_KEY_FILE (" + unusable
                    + "). They must be a PEM certificate chain and its unencrypted RSA or EC key.");
        }
    }
}
