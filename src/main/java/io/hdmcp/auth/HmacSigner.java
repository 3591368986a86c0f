package io.hdmcp.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.config.Settings;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.runtime.Crypto;
import java.io.IOException;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** Signs the values that the service hands out, so that it can trust them when they come back. */
public final class HmacSigner {
    private static final String ALGORITHM = "HmacSHA256";

    private static final int MIN_KEY_BYTES = 16;

    private final byte[] key;

    public HmacSigner(String key) {
        this.key = key.getBytes(UTF_8);
    }

    /** Returns a signer that uses the replicas' shared key, or a random key if there is no cluster. Blocks. */
    public static HmacSigner of(Settings.@Nullable Cluster cluster) {
        try {
            // The key may be any bytes. Surrounding whitespace is stripped, because editors add a final line break.
            String key = cluster == null
                    ? Crypto.randomHex()
                    : Files.readString(cluster.keyFile(), ISO_8859_1).strip();
            if (key.length() < MIN_KEY_BYTES) {
                throw new SetupException("HD_MCP_CLUSTER_KEY_FILE has fewer than " + MIN_KEY_BYTES
                        + " bytes. Make a key with: openssl rand -hex 32");
            }
            return new HmacSigner(key);
        } catch (IOException unreadable) {
            throw new SetupException("HD_MCP_CLUSTER_KEY_FILE cannot be read (" + unreadable + ").");
        }
    }

    public String sign(byte[] content) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(key, ALGORITHM));
            return HexFormat.of().formatHex(mac.doFinal(content));
        } catch (GeneralSecurityException missing) {
            throw new IllegalStateException("Every JDK has " + ALGORITHM, missing);
        }
    }

    public boolean isValidSignature(byte[] content, String signature) {
        return MessageDigest.isEqual(sign(content).getBytes(UTF_8), signature.getBytes(UTF_8));
    }
}
