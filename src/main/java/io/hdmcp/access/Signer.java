package io.hdmcp.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Signs what we hand out and must believe when it comes back. */
public final class Signer {
    private static final String ALGORITHM = "HmacSHA256";

    private final byte[] key;

    public Signer(String key) {
        this.key = key.getBytes(UTF_8);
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

    public boolean verifies(byte[] content, String signature) {
        return MessageDigest.isEqual(sign(content).getBytes(UTF_8), signature.getBytes(UTF_8));
    }
}
