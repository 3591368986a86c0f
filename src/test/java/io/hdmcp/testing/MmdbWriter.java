package io.hdmcp.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.model.address.AddressOperations;
import io.hdmcp.model.address.Prefix;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes a MaxMind DB file with 32-bit records, following the format's public specification. Add wider networks before
 * the networks that they contain.
 */
public final class MmdbWriter {
    private static final int EMPTY = Integer.MIN_VALUE;

    /** A child is the index of a node, EMPTY, or the complement of an offset in the data. */
    private final List<int[]> nodes = new ArrayList<>(List.<int[]>of(new int[] {EMPTY, EMPTY}));

    private final ByteArrayOutputStream data = new ByteArrayOutputStream();
    private final Map<Map<String, ?>, Integer> offsets = new HashMap<>();
    private final int ipVersion;

    public MmdbWriter(int ipVersion) {
        this.ipVersion = ipVersion;
    }

    public MmdbWriter add(String network, Map<String, ?> entry) {
        Prefix prefix = Prefix.parse(network).orElseThrow();
        // An IPv6 database keeps IPv4 under 96 zero bits.
        BigInteger bits = AddressOperations.number(prefix.first());
        int node = 0;
        for (int bit = ipVersion == 4 ? 96 : 0; bit < prefix.bits() - 1; bit++) {
            int side = bits.testBit(127 - bit) ? 1 : 0;
            int child = nodes.get(node)[side];
            if (child < 0) {
                nodes.get(node)[side] = nodes.size();
                nodes.add(new int[] {child, child});
            }
            node = nodes.get(node)[side];
        }
        nodes.get(node)[bits.testBit(128 - prefix.bits()) ? 1 : 0] = ~offsets.computeIfAbsent(entry, first -> {
            int offset = data.size();
            encode(entry, data);
            return offset;
        });
        return this;
    }

    public Path write(Path file) throws IOException {
        ByteBuffer tree = ByteBuffer.allocate(8 * nodes.size() + 16);
        for (int[] node : nodes) {
            IntStream.of(node)
                    .forEach(child ->
                            tree.putInt(child >= 0 ? child : nodes.size() + (child == EMPTY ? 0 : 16 + ~child)));
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tree.array());
        data.writeTo(out);
        out.write(HexFormat.of().parseHex("abcdef"));
        out.write("MaxMind.com".getBytes(UTF_8));
        encode(
                Map.of(
                        "node_count",
                        nodes.size(),
                        "record_size",
                        (short) 32,
                        "ip_version",
                        (short) ipVersion,
                        "database_type",
                        "Test",
                        "languages",
                        List.of(),
                        "binary_format_major_version",
                        (short) 2,
                        "binary_format_minor_version",
                        (short) 0,
                        "build_epoch",
                        1L,
                        "description",
                        Map.of()),
                out);
        return Files.write(file, out.toByteArray());
    }

    private static void encode(Object value, ByteArrayOutputStream out) {
        if (value instanceof Map<?, ?> map) {
            out.write(7 << 5 | map.size());
            map.forEach((key, part) -> Stream.of(key, part).forEach(each -> encode(each, out)));
        } else if (value instanceof String text) {
            byte[] bytes = text.getBytes(UTF_8);
            out.write(2 << 5 | Math.min(bytes.length, 29));
            out.writeBytes(bytes.length < 29 ? new byte[0] : new byte[] {(byte) (bytes.length - 29)});
            out.writeBytes(bytes);
        } else if (value instanceof Integer number) {
            out.writeBytes(ByteBuffer.allocate(5)
                    .put((byte) (6 << 5 | 4))
                    .putInt(number)
                    .array());
        } else if (value instanceof Short number) {
            out.writeBytes(ByteBuffer.allocate(3)
                    .put((byte) (5 << 5 | 2))
                    .putShort(number)
                    .array());
        } else if (value instanceof Long number) {
            out.writeBytes(ByteBuffer.allocate(10)
                    .put((byte) 8)
                    .put((byte) 2)
                    .putLong(number)
                    .array());
        } else {
            // An empty array.
            out.writeBytes(new byte[] {0, 4});
        }
    }
}
