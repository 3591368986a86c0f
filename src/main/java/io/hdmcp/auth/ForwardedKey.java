package io.hdmcp.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.runtime.Crypto;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** A bearer key that only the connector can validate. {@link #toString} returns a fingerprint, never the key. */
public final class ForwardedKey {
    private final String secret;
    private final byte[] digest;

    ForwardedKey(String secret) {
        this.secret = secret;
        this.digest = Crypto.sha256(secret.getBytes(UTF_8));
    }

    public String secret() {
        return secret;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ForwardedKey key && MessageDigest.isEqual(digest, key.digest);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(digest);
    }

    @Override
    public String toString() {
        return "sha256:" + HexFormat.of().formatHex(digest, 0, 8);
    }
}
