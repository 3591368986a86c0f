package io.hdmcp.localhd.files;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.address.Address;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Rewrites a segment's records in the layout of the whole dataset, which has all its columns, and none narrower. */
final class Transcoder implements DatasetSnapshot.Sink {
    private final List<Field> from;
    private final RecordWriter writer;
    /** The fields of the dataset that the segment has, in order, and the place of each in {@link #from}. */
    private final List<Field> to = new ArrayList<>();

    private final List<Integer> sources = new ArrayList<>();
    private final int fixedBytes;

    Transcoder(Dataset from, Dataset to, RecordWriter writer) {
        this.from = from.fields();
        this.fixedBytes = from.recordBytes();
        this.writer = writer;
        Map<String, Integer> places = new HashMap<>();
        from.fields().forEach(field -> places.put(SqlNames.foldCase(field.name()), places.size()));
        for (Field field : to.fields()) {
            Integer source = places.get(SqlNames.foldCase(field.name()));
            if (source != null) {
                this.to.add(field);
                sources.add(source);
            }
        }
    }

    @Override
    public void accept(ByteBuffer records) throws IOException {
        records.order(LITTLE_ENDIAN);
        int[] places = new int[from.size()];
        for (int start = 0, end; start < records.limit(); start = end) {
            end = start + fixedBytes;
            for (int i = 0; i < places.length; i++) {
                Field field = from.get(i);
                places[i] = field.type() == FieldType.TEXT ? end : start + field.position();
                end += field.type() == FieldType.TEXT ? records.getInt(start + field.position()) : 0;
            }
            writer.begin();
            for (int i = 0; i < to.size(); i++) {
                Field field = from.get(sources.get(i));
                if (!field.isNullable()
                        || (records.get(start + field.nullBit() / 8) >> (field.nullBit() % 8) & 1) == 0) {
                    copy(records, start, field, places[sources.get(i)], to.get(i));
                }
            }
            writer.end();
        }
    }

    private void copy(ByteBuffer records, int start, Field source, int at, Field target) {
        switch (source.type()) {
            case BOOLEAN, UINT8 -> writer.put(target, Byte.toUnsignedLong(records.get(at)), 0);
            case UINT16 -> writer.put(target, Short.toUnsignedLong(records.getShort(at)), 0);
            case UINT32 -> writer.put(target, Integer.toUnsignedLong(records.getInt(at)), 0);
            case IPV4 -> writer.put(target, Address.ofIpv4(records.getInt(at)).low(), 0);
            case IPV6, INT128 -> writer.put(target, records.getLong(at), records.getLong(at + Long.BYTES));
            case TEXT -> writer.put(target, records.slice(at, records.getInt(start + source.position())));
            case STRING -> {
                int length = source.bytes();
                while (length > 0 && records.get(at + length - 1) == 0) {
                    length--;
                }
                writer.put(target, records.slice(at, length));
            }
            default -> writer.put(target, records.getLong(at), 0);
        }
    }
}
