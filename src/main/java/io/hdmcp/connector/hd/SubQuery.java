package io.hdmcp.connector.hd;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.Json;
import io.hdmcp.model.LittleEndian;
import io.hdmcp.model.RecordSizes;
import io.hdmcp.model.filter.FieldDomain;
import io.hdmcp.model.filter.ValueSet;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One sub-query of a select. For each kind of comparison, a sub-query has a mask and a match value that are as long as
 * a record, and the byte ranges (groups) to compare.
 */
final class SubQuery {
    private final Comparison equality;
    private final Comparison greater;
    private final Comparison less;
    private final ArrayNode groups = Json.array();

    SubQuery(int recordBytes) {
        equality = new Comparison("equality", recordBytes);
        greater = new Comparison("greater", recordBytes);
        less = new Comparison("less", recordBytes);
    }

    /** Adds the condition that the field is in {@code values}, which must be either a single range or NULL. */
    void require(Field field, ValueSet values) {
        if (field.isNullable()) {
            equality.addBit(field.nullBit(), values.hasNull());
        }
        if (values.hasNull()) {
            return;
        }
        if (field.type() == FieldType.BOOLEAN) {
            // Any byte but 0 is true.
            if (values.first().equals(values.last())) {
                (values.first().signum() == 0 ? equality : greater).add(field, BigInteger.ZERO);
            }
        } else if (field.type() == FieldType.TEXT) {
            byte[] text = FieldDomain.toText(values.first()).getBytes(UTF_8);
            equality.add(field, BigInteger.valueOf(RecordSizes.textSlotOf(ByteBuffer.wrap(text))));
        } else if (values.first().equals(values.last())) {
            equality.add(field, values.first());
        } else {
            // HD has only > and <, so each bound moves out by one. A bound at the type's limit would overflow, and is
            // left out.
            ValueSet all = FieldDomain.notNull(field);
            if (!values.first().equals(all.first())) {
                greater.add(field, values.first().subtract(BigInteger.ONE));
            }
            if (!values.last().equals(all.last())) {
                less.add(field, values.last().add(BigInteger.ONE));
            }
        }
    }

    ObjectNode json() {
        ObjectNode json = Json.object();
        for (Comparison comparison : List.of(equality, greater, less)) {
            json.put(comparison.type + "_mask", HexFormat.of().formatHex(comparison.mask));
            json.put(comparison.type + "_match", HexFormat.of().formatHex(comparison.match));
        }
        return json.set("groups", groups);
    }

    /**
     * The mask and match value of one kind of comparison. If two fields overlap, only the first is tested, because the
     * second would overwrite the first's match value.
     */
    private final class Comparison {
        final String type;
        final byte[] mask;
        final byte[] match;

        Comparison(String type, int recordBytes) {
            this.type = type;
            this.mask = new byte[recordBytes];
            this.match = new byte[recordBytes];
        }

        void add(Field field, BigInteger value) {
            // An IPv4 field stores only the low four bytes of the IPv4-mapped address.
            int bytes = field.type() == FieldType.IPV4 ? Integer.BYTES : field.bytes();
            int from = field.position();
            if (IntStream.range(from, from + bytes).allMatch(i -> mask[i] == 0)) {
                Arrays.fill(mask, from, from + bytes, (byte) 0xff);
                System.arraycopy(LittleEndian.bytes(value, bytes), 0, match, from, bytes);
                addGroup(from, from + bytes, field.type().isSigned());
            }
        }

        /** Adds a test of one bit. All the tested bits of one byte share a group. */
        void addBit(int position, boolean set) {
            int index = position / Byte.SIZE;
            int bit = 1 << (position % Byte.SIZE);
            if (mask[index] == 0) {
                addGroup(index, index + 1, false);
            }
            if ((mask[index] & bit) == 0) {
                mask[index] |= (byte) bit;
                match[index] |= (byte) (set ? bit : 0);
            }
        }

        private void addGroup(int from, int to, boolean signed) {
            groups.addObject()
                    .put("type", type)
                    .put("signed", signed ? 1 : 0)
                    .put("starting_index", from)
                    .put("ending_index", to);
        }
    }
}
