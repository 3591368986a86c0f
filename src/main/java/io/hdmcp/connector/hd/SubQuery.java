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

/** One sub-query: for each kind of comparison, a mask and a match as long as a record, and the byte ranges to compare. */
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

    /** {@code values} is one range, or NULL. */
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
            // The comparisons are strict, so a bound at the end of the type's range could not be written.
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

    /** Fields may overlap, and then only the first is tested: the second would change its match. */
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
            // The low four bytes of an IPv4 address's mapped form are what is stored.
            int bytes = field.type() == FieldType.IPV4 ? Integer.BYTES : field.bytes();
            int from = field.position();
            if (IntStream.range(from, from + bytes).allMatch(i -> mask[i] == 0)) {
                Arrays.fill(mask, from, from + bytes, (byte) 0xff);
                System.arraycopy(LittleEndian.bytes(value, bytes), 0, match, from, bytes);
                addGroup(from, from + bytes, field.type().isSigned());
            }
        }

        /** Bits of one byte share a group. */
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
