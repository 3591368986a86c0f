package io.hdmcp.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.local.store.Store;
import io.hdmcp.schema.Dataset;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Optional;

/** A batch's id: its start in 8 bytes, then 56 that stand for its dataset. */
final class BatchIds {
    static final int BYTES = 64;

    private static final int START_DIGITS = 16;

    private final String suffix;

    BatchIds(Dataset dataset) {
        try {
            byte[] digest =
                    MessageDigest.getInstance("SHA-512").digest(dataset.id().getBytes(UTF_8));
            suffix = HexFormat.of().formatHex(digest).substring(START_DIGITS);
        } catch (NoSuchAlgorithmException missing) {
            throw new IllegalStateException(missing);
        }
    }

    String of(Store.Batch batch) {
        return HexFormat.of().toHexDigits(batch.start()) + suffix;
    }

    /** Nothing for another dataset's id. */
    Optional<Long> startOf(String id) {
        return id.substring(START_DIGITS).equalsIgnoreCase(suffix)
                ? Optional.of(HexFormat.fromHexDigitsToLong(id, 0, START_DIGITS))
                : Optional.empty();
    }
}
