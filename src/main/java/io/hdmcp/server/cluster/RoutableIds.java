package io.hdmcp.server.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.auth.HmacSigner;
import io.hdmcp.runtime.Crypto;
import java.net.URI;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Creates the ids of sessions, fetches and queries. When there are replicas, each id names the replica that owns it,
 * and is signed with the replicas' shared key. This class is thread-safe.
 */
public final class RoutableIds {
    private static final int RANDOM_BYTES = 10;
    private static final int INSTANCE_BYTES = 6;
    private static final int SIGNATURE_BYTES = 12;
    private static final int MIN_BYTES = RANDOM_BYTES + INSTANCE_BYTES + Short.BYTES + SIGNATURE_BYTES;
    private static final Pattern SIGNED_ID = Pattern.compile("[\\w-]{40,500}");
    private static final HexFormat HEX = HexFormat.of();

    private final HmacSigner signer;
    private volatile @Nullable Owner self;

    /** One replica process. Its MCP port is at {@code url}, and its stream port is on the same host. */
    public record Owner(URI url, int streamPort, String instanceId) {}

    public RoutableIds(HmacSigner signer) {
        this.signer = signer;
    }

    /** Sets this process's address, which is encoded in every id created afterwards. */
    public void setOwner(Owner owner) {
        self = owner;
    }

    public String next() {
        Owner owner = self;
        if (owner == null) {
            return Crypto.randomHex();
        }
        // The id is kept short, because a model has to copy it.
        byte[] url = owner.url().toString().replaceFirst("^http://", "").getBytes(UTF_8);
        ByteBuffer id = ByteBuffer.allocate(MIN_BYTES + url.length)
                .put(HEX.parseHex(Crypto.randomHex()), 0, RANDOM_BYTES)
                .put(HEX.parseHex(owner.instanceId()))
                .putShort((short) owner.streamPort())
                .put(url);
        return Base64.getUrlEncoder()
                .withoutPadding()
                .encodeToString(id.put(signature(id.array())).array());
    }

    /** Returns the signature of an id's bytes, excluding the final bytes that hold the signature itself. */
    private byte[] signature(byte[] id) {
        return HEX.parseHex(
                signer.sign(("id " + HEX.formatHex(id, 0, id.length - SIGNATURE_BYTES)).getBytes(UTF_8)),
                0,
                2 * SIGNATURE_BYTES);
    }

    /** Returns the other replica that created the id, or empty if the id is local or its signature is invalid. */
    public Optional<Owner> remoteOwnerOf(@Nullable String text) {
        Owner here = self;
        if (here == null
                || text == null
                || text.length() % 4 == 1
                || !SIGNED_ID.matcher(text).matches()) {
            return Optional.empty();
        }
        byte[] id = Base64.getUrlDecoder().decode(text);
        if (!MessageDigest.isEqual(signature(id), Arrays.copyOfRange(id, id.length - SIGNATURE_BYTES, id.length))) {
            return Optional.empty();
        }
        int port = RANDOM_BYTES + INSTANCE_BYTES;
        String url = new String(id, port + Short.BYTES, id.length - MIN_BYTES, UTF_8);
        Owner owner = new Owner(
                URI.create(url.contains("://") ? url : "http://" + url),
                ByteBuffer.wrap(id).getChar(port),
                HEX.formatHex(id, RANDOM_BYTES, port));
        return Optional.of(owner).filter(other -> !other.url().equals(here.url()));
    }
}
