package io.hdmcp.localhd;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.Dataset;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Optional;

/**
 * Encodes and decodes the batch ids of one dataset version. An id has 8 bytes for the batch's start, 8 for the version
 * number, and 48 for a hash of the dataset's id and fields.
 */
final class BatchIds {
    static final int BYTES = 64;
    private static final int DIGITS = 16;

    private final String suffix;

    BatchIds(VersionedDataset.Version version) {
        Dataset dataset = version.dataset();
        try {
            byte[] digest =
                    MessageDigest.getInstance("SHA-384").digest((dataset.id() + dataset.fields()).getBytes(UTF_8));
            suffix = HexFormat.of().toHexDigits(version.number())
                    + HexFormat.of().formatHex(digest);
        } catch (NoSuchAlgorithmException missing) {
            throw new IllegalStateException(missing);
        }
    }

    static long versionOf(String id) {
        return HexFormat.fromHexDigitsToLong(id, DIGITS, 2 * DIGITS);
    }

    String of(DatasetSnapshot.Batch batch) {
        return HexFormat.of().toHexDigits(batch.start()) + suffix;
    }

    /** Returns the start of the batch with this id, or empty if the id belongs to another version. */
    Optional<Long> startOf(String id) {
        return id.substring(DIGITS).equalsIgnoreCase(suffix)
                ? Optional.of(HexFormat.fromHexDigitsToLong(id, 0, DIGITS))
                : Optional.empty();
    }
}
