package io.hdmcp.localhd.files;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.Json;
import io.hdmcp.model.LittleEndian;
import io.hdmcp.model.RecordSizes;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.address.Address;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.UUID;

/** Writes the rows of a result as HD records, and hands them to a sink in blocks. */
final class RecordEncoder {
    private static final int BLOCK_BYTES = 256 << 10;

    private final Dataset dataset;
    private final DatasetSnapshot.Sink sink;
    private final byte[] emptyRecord;
    private final ByteBuffer block;

    RecordEncoder(Dataset dataset, DatasetSnapshot.Sink sink) {
        this.dataset = dataset;
        this.sink = sink;
        this.emptyRecord = new byte[dataset.recordBytes()];
        this.block = ByteBuffer.allocate(BLOCK_BYTES + WireLimits.largestRecordOf(dataset))
                .order(LITTLE_ENDIAN);
    }

    /** Returns a SQL select list that produces the columns in the form that {@link #encode} expects. */
    String selectList() {
        return dataset.fields().stream()
                .map(field -> switch (field.type()) {
                    case TIMESTAMP -> "epoch_us(" + SqlNames.quoted(field.name()) + ")";
                    case BOOLEAN -> SqlNames.quoted(field.name()) + "::BIGINT";
                    default ->
                        SqlNames.quoted(field.name())
                                + (field.elementType() == FieldType.TIMESTAMP ? "::VARCHAR[]" : "");
                })
                .collect(joining(", "));
    }

    void encode(ResultSet rows) throws SQLException, IOException {
        while (rows.next()) {
            int start = block.position();
            block.put(emptyRecord);
            int column = 1;
            for (Field field : dataset.fields()) {
                Object value = rows.getObject(column++);
                if (value == null) {
                    block.array()[start + field.nullBit() / 8] |= (byte) (1 << (field.nullBit() % 8));
                } else {
                    put(field, start + field.position(), value instanceof Array list ? toJson(list) : value);
                }
            }
            if (block.position() >= BLOCK_BYTES) {
                flush();
            }
        }
        flush();
    }

    /** Converts a list to JSON text, because HD records have no list type. */
    private static String toJson(Array list) throws SQLException {
        ArrayNode json = Json.array();
        for (Object element : (Object[]) list.getArray()) {
            if (element instanceof UUID address) {
                json.add(Address.of(address).toString());
            } else {
                json.addPOJO(element);
            }
        }
        return json.toString();
    }

    private void put(Field field, int at, Object value) {
        if (value instanceof String text) {
            byte[] bytes = text.getBytes(UTF_8);
            if (field.type() == FieldType.TEXT) {
                block.putLong(at, RecordSizes.textSlotOf(ByteBuffer.wrap(bytes)))
                        .put(bytes);
            } else {
                block.put(at, bytes);
            }
        } else if (value instanceof UUID address) {
            putLowBytes(at, Math.min(field.bytes(), Long.BYTES), address.getLeastSignificantBits());
            putLowBytes(at + Long.BYTES, field.bytes() - Long.BYTES, address.getMostSignificantBits());
        } else if (value instanceof BigInteger wide) {
            block.put(at, LittleEndian.bytes(wide, field.bytes()));
        } else {
            putLowBytes(
                    at, field.bytes(), value instanceof Double real ? Double.doubleToRawLongBits(real) : (Long) value);
        }
    }

    private void putLowBytes(int at, int count, long value) {
        for (int i = 0; i < count; i++) {
            block.put(at + i, (byte) (value >> (i * Byte.SIZE)));
        }
    }

    private void flush() throws IOException {
        if (block.position() > 0) {
            sink.accept(block.flip());
        }
        block.clear();
    }
}
