package io.hdmcp.localhd;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.model.RecordSizes;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A select's sub-queries. A record passes if it matches every group of at least one sub-query, or if there are no
 * sub-queries.
 */
record RecordFilter(List<List<Group>> subQueries) {
    private static final Map<String, Integer> EXPECTED_SIGNS = Map.of("equality", 0, "greater", 1, "less", -1);

    /** One comparison of a masked, little-endian byte range. */
    static final class Group {
        private final int expectedSign;
        private final boolean signed;
        private final int from;
        private final int to;
        private final byte[] mask;
        private final byte[] match;

        private Group(JsonNode group, Map<String, byte[]> patterns, int recordBytes) {
            String type = group.path("type").asText();
            ProxyErrorException.require(
                    EXPECTED_SIGNS.containsKey(type), "a group's type must be equality, greater or less");
            expectedSign = requireNonNull(EXPECTED_SIGNS.get(type));
            signed = ProxyErrorException.requireNumber(group, "signed", 0, 1) == 1;
            from = (int) ProxyErrorException.requireNumber(group, "starting_index", 0, recordBytes - 1L);
            to = (int) ProxyErrorException.requireNumber(group, "ending_index", from + 1L, recordBytes);
            mask = requireNonNull(patterns.get(type + "_mask"));
            match = requireNonNull(patterns.get(type + "_match"));
        }

        private boolean matches(ByteBuffer records, int record) {
            for (int i = to - 1; i >= from; i--) {
                byte actual = (byte) (records.get(record + i) & mask[i]);
                byte expected = (byte) (match[i] & mask[i]);
                if (actual != expected) {
                    // Only the most significant byte carries the sign.
                    int order = signed && i == to - 1
                            ? Byte.compare(actual, expected)
                            : Byte.compareUnsigned(actual, expected);
                    return Integer.signum(order) == expectedSign;
                }
            }
            return expectedSign == 0;
        }
    }

    static RecordFilter parse(JsonNode subQueries, int recordBytes) {
        ProxyErrorException.require(
                subQueries.isArray() && subQueries.size() <= WireLimits.MAX_SUB_QUERIES,
                "sub_queries must be a list of at most " + WireLimits.MAX_SUB_QUERIES);
        return new RecordFilter(subQueries
                .valueStream()
                .map(subQuery -> groups(subQuery, recordBytes))
                .toList());
    }

    private static List<Group> groups(JsonNode subQuery, int recordBytes) {
        Map<String, byte[]> patterns = new HashMap<>();
        for (String type : EXPECTED_SIGNS.keySet()) {
            for (String key : List.of(type + "_mask", type + "_match")) {
                patterns.put(key, ProxyErrorException.requireHex(subQuery.path(key), key, recordBytes));
            }
        }
        ProxyErrorException.require(subQuery.path("groups").isArray(), "a sub-query's groups must be a list");
        return subQuery.path("groups")
                .valueStream()
                .map(group -> new Group(group, patterns, recordBytes))
                .toList();
    }

    /** Returns the records that pass, compacted in place. {@code records} must start at position 0. */
    ByteBuffer apply(ByteBuffer records, RecordSizes sizes) {
        if (subQueries.isEmpty()) {
            return records;
        }
        int kept = 0;
        for (int record = 0, recordBytes; record < records.limit(); record += recordBytes) {
            recordBytes = (int) sizes.sizeAt(records, record);
            if (passes(records, record)) {
                records.put(kept, records, record, recordBytes);
                kept += recordBytes;
            }
        }
        return records.limit(kept);
    }

    private boolean passes(ByteBuffer records, int record) {
        for (List<Group> groups : subQueries) {
            int matched = 0;
            while (matched < groups.size() && groups.get(matched).matches(records, record)) {
                matched++;
            }
            if (matched == groups.size()) {
                return true;
            }
        }
        return false;
    }
}
