package io.hdmcp.testing;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Makes random, reproducible changes to JSON, for fuzzing. */
public final class JsonMutator {
    private static final JsonNode UNUSUAL_VALUES = TestJson.json("""
            [null, true, 0, -1, 1.5, 255, 65536, 2147483648, 9223372036854775808, 1e300, '', ' ', '\\u0000', '\\ud800', 'ts', 'string', 'uint256', 'seconds',
             'tools/call', 'initialize', '2025-03-26', [], [[]], [null], {}, {name: null}]""");

    private JsonMutator() {}

    /** Returns a copy in which up to three values are replaced or removed. */
    public static JsonNode of(JsonNode good, Random random) {
        JsonNode copy = good.deepCopy();
        for (int i = random.nextInt(1, 4); i > 0; i--) {
            List<JsonNode> containers =
                    containers(copy).filter(node -> !node.isEmpty()).toList();
            JsonNode odd =
                    UNUSUAL_VALUES.get(random.nextInt(UNUSUAL_VALUES.size())).deepCopy();
            JsonNode parent = containers.isEmpty() ? copy : containers.get(random.nextInt(containers.size()));
            if (parent instanceof ObjectNode object && !parent.isEmpty()) {
                String key = object.propertyStream()
                        .toList()
                        .get(random.nextInt(object.size()))
                        .getKey();
                if (random.nextInt(5) == 0) {
                    object.remove(key);
                } else {
                    object.set(key, odd);
                }
            } else if (parent instanceof ArrayNode array && !parent.isEmpty()) {
                array.set(random.nextInt(array.size()), odd);
            }
        }
        return copy;
    }

    private static Stream<JsonNode> containers(JsonNode node) {
        return Stream.concat(Stream.of(node), node.valueStream().flatMap(JsonMutator::containers));
    }
}
