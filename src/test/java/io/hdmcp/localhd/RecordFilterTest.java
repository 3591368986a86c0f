package io.hdmcp.localhd;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.RecordSizes;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class RecordFilterTest {
    private static final int RECORD_BYTES = 6;
    private static final List<String> TYPES = List.of("equality", "greater", "less");

    /** Draws from only a few byte values, so that equal ranges and sign boundaries are common. */
    private static byte[] bytes(Random random) {
        byte[] bytes = new byte[RECORD_BYTES];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = new byte[] {0, 1, 127, -128, -1, -1}[random.nextInt(6)];
        }
        return bytes;
    }

    private static JsonNode subQuery(Random random) {
        ObjectNode subQuery = Json.object();
        TYPES.forEach(type -> subQuery.put(type + "_mask", HexFormat.of().formatHex(bytes(random)))
                .put(type + "_match", HexFormat.of().formatHex(bytes(random))));
        ArrayNode groups = subQuery.putArray("groups");
        for (int i = random.nextInt(3); i > 0; i--) {
            int from = random.nextInt(RECORD_BYTES);
            groups.addObject()
                    .put("type", TYPES.get(random.nextInt(3)))
                    .put("signed", random.nextInt(2))
                    .put("starting_index", from)
                    .put("ending_index", from + 1 + random.nextInt(RECORD_BYTES - from));
        }
        return subQuery;
    }

    private static BigInteger masked(byte[] bytes, byte[] mask, JsonNode group) {
        int from = group.get("starting_index").asInt();
        int width = group.get("ending_index").asInt() - from;
        byte[] bigEndian = new byte[width];
        for (int i = 0; i < width; i++) {
            bigEndian[width - 1 - i] = (byte) (bytes[from + i] & mask[from + i]);
        }
        return group.get("signed").asInt() == 1 ? new BigInteger(bigEndian) : new BigInteger(1, bigEndian);
    }

    private static boolean holds(byte[] record, JsonNode subQuery) {
        return subQuery.get("groups").valueStream().allMatch(group -> {
            String type = group.get("type").asText();
            byte[] mask = HexFormat.of().parseHex(subQuery.get(type + "_mask").asText());
            int order = masked(record, mask, group)
                    .compareTo(masked(
                            HexFormat.of()
                                    .parseHex(subQuery.get(type + "_match").asText()),
                            mask,
                            group));
            return type.equals("equality") ? order == 0 : type.equals("greater") ? order > 0 : order < 0;
        });
    }

    @Property(seed = "4", tries = 500)
    void agreesWithIntegerArithmetic(@ForAll long seed) {
        Random random = new Random(seed);
        ArrayNode subQueries = Json.array()
                .addAll(Stream.generate(() -> subQuery(random))
                        .limit(random.nextInt(4))
                        .toList());
        ByteBuffer records = ByteBuffer.allocate(50 * RECORD_BYTES);
        ByteBuffer expected = ByteBuffer.allocate(records.capacity());
        while (records.hasRemaining()) {
            byte[] record = bytes(random);
            records.put(record);
            if (subQueries.isEmpty() || subQueries.valueStream().anyMatch(subQuery -> holds(record, subQuery))) {
                expected.put(record);
            }
        }
        assertThat(RecordFilter.parse(subQueries, RECORD_BYTES).apply(records.flip(), new RecordSizes(RECORD_BYTES)))
                .isEqualTo(expected.flip());
    }
}
