package io.hdmcp.connector.http;

import static io.hdmcp.model.error.ErrorCode.UPSTREAM;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.auth.Caller;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.model.error.Failure;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.ClientSSLOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * The credential that hd-mcp presents to a connector's server, and the TLS options that verify the server. The files
 * are read for each request, so that a rotated secret or a restored file takes effect at once.
 */
public record Credentials(
        @Nullable String authorization, @Nullable String secret, ClientSSLOptions tls) {
    private static final int MAX_FILE_BYTES = 1 << 20;

    /**
     * Reads the credential files, and therefore blocks. A caller's key is sent without the service's client
     * certificate, because the server might accept the certificate and let an invalid key through.
     */
    static Credentials read(ConnectorConfig connector, Caller caller) {
        ClientSSLOptions tls = new ClientSSLOptions().setHostnameVerificationAlgorithm("HTTPS");
        if (connector.caFile() != null) {
            tls.setTrustOptions(new PemTrustOptions().addCertValue(content(connector, "ca_file", connector.caFile())));
        }
        if (caller.key() != null) {
            return bearer(caller.key().secret(), tls);
        }
        if (connector.certFile() != null && connector.keyFile() != null) {
            tls.setKeyCertOptions(new PemKeyCertOptions()
                    .addCertValue(content(connector, "cert_file", connector.certFile()))
                    .addKeyValue(content(connector, "key_file", connector.keyFile())));
        }
        ConnectorConfig.ClickHouse login = connector.clickHouse();
        Path file = connector.secretFile();
        if (login == null) {
            return bearer(file == null ? connector.embeddedToken() : token(connector, file), tls);
        }
        // Spaces may be part of a password, so only a byte order mark and trailing line breaks are removed.
        String password = file == null
                ? ""
                : content(connector, "password_file", file)
                        .toString(UTF_8)
                        .replaceFirst("^\uFEFF", "")
                        .replaceFirst("[\\r\\n]+\\z", "");
        return new Credentials(
                "Basic " + Base64.getEncoder().encodeToString((login.user() + ":" + password).getBytes(UTF_8)),
                password.isEmpty() ? null : password,
                tls);
    }

    private static Credentials bearer(@Nullable String token, ClientSSLOptions tls) {
        return new Credentials(token == null ? null : "Bearer " + token, token, tls);
    }

    private static String token(ConnectorConfig connector, Path file) {
        String token = content(connector, "token_file", file).toString(UTF_8).strip();
        if (!token.matches("[!-~]+")) {
            throw unusable(connector, "token_file", "must hold one token of visible ASCII characters");
        }
        return token;
    }

    private static Buffer content(ConnectorConfig connector, String key, Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            return Buffer.buffer(in.readNBytes(MAX_FILE_BYTES));
        } catch (NoSuchFileException missing) {
            throw unusable(connector, key, "cannot be read, because " + file + " does not exist");
        } catch (IOException unreadable) {
            throw unusable(connector, key, "cannot be read (" + unreadable + ")");
        }
    }

    private static Failure unusable(ConnectorConfig connector, String key, String reason) {
        return new Failure(
                UPSTREAM,
                "The " + key + " of Proxy '" + connector.name() + "' " + reason + ". Have the operator fix the file.");
    }

    /** Removes the secret from a server's message, which may echo it. */
    public String redact(String text) {
        return secret == null ? text : text.replace(secret, "[token]");
    }

    /** Leaves out the secrets. */
    @Override
    public String toString() {
        return "credentials";
    }
}
