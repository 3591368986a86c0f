package io.hdmcp.local.files;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.hdmcp.local.store.Store;
import io.hdmcp.schema.Address;
import io.hdmcp.schema.Dataset;
import io.hdmcp.schema.Field;
import io.hdmcp.schema.FieldType;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A file's records in time order, in a private cache file that is gone when the process is. */
final class FileStore implements Store {
    private final Dataset dataset;
    private final FileChannel cache;
    private final NavigableMap<Long, Span> batches = new TreeMap<>();

    /** Where a batch lies in the cache, in records. */
    private record Span(long first, long records) {}

    private FileStore(Dataset dataset, FileChannel cache) {
        this.dataset = dataset;
        this.cache = cache;
    }

    /** {@code rows} has the dataset's columns, with times as microseconds, and is in time order. */
    static FileStore write(Dataset dataset, ResultSet rows) throws IOException, SQLException {
        FileChannel cache = FileChannel.open(
                Files.createTempFile("hd-mcp-records-", ""),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        FileStore store = new FileStore(dataset, cache);
        // Not closed: that would close the channel.
        OutputStream out = new BufferedOutputStream(Channels.newOutputStream(cache), 1 << 20);
        for (long index = 0; rows.next(); index++) {
            ByteBuffer record = pack(dataset, rows);
            out.write(record.array(), record.arrayOffset(), record.capacity());
            store.batches.merge(
                    store.batchStart(record),
                    new Span(index, 1),
                    (known, one) -> new Span(known.first(), known.records() + 1));
        }
        out.flush();
        return store;
    }

    private static ByteBuffer pack(Dataset dataset, ResultSet row) throws SQLException {
        ByteBuffer record = ByteBuffer.allocate(dataset.recordBytes()).order(LITTLE_ENDIAN);
        for (int i = 0; i < dataset.fields().size(); i++) {
            Field field = dataset.fields().get(i);
            Object value = row.getObject(i + 1);
            record.position(field.position());
            if (value == null) {
                record.put(field.nullBit() / 8, (byte) (record.get(field.nullBit() / 8) | 1 << (field.nullBit() % 8)));
            } else {
                put(record, field.type(), value);
            }
        }
        return record;
    }

    private static void put(ByteBuffer record, FieldType type, Object value) {
        switch (type) {
            case BOOLEAN -> record.put((byte) ((Boolean) value ? 1 : 0));
            case UINT8 -> record.put(((Long) value).byteValue());
            case UINT16 -> record.putShort(((Long) value).shortValue());
            case UINT32 -> record.putInt(((Long) value).intValue());
            case IPV4 ->
                record.putInt((int) Address.parse((String) value).orElseThrow().ipv4Number());
            case INT64, TIMESTAMP -> record.putLong((Long) value);
            case INT128 ->
                record.putLong(((BigInteger) value).longValue())
                        .putLong(((BigInteger) value).shiftRight(64).longValue());
            case DOUBLE -> record.putDouble((Double) value);
            case IPV6 -> {
                Address address = Address.parse((String) value).orElseThrow();
                record.putLong(address.low()).putLong(address.high());
            }
            default -> record.put(((String) value).getBytes(UTF_8));
        }
    }

    private long batchStart(ByteBuffer record) {
        Field time = dataset.timeField();
        return time == null
                ? 0
                : Math.floorDiv(record.getLong(time.position()), dataset.batchSeconds() * 1_000_000)
                        * dataset.batchSeconds();
    }

    @Override
    public Dataset dataset() {
        return dataset;
    }

    @Override
    public Stream<Batch> batches(long from, long to) {
        Map<Long, Span> later = dataset.timeSeries() ? batches.tailMap(from - dataset.batchSeconds(), false) : batches;
        return later.entrySet().stream()
                .takeWhile(batch -> !dataset.timeSeries() || batch.getKey() < to)
                .map(batch -> new Batch(batch.getKey(), batch.getValue().records()));
    }

    @Override
    public Optional<Batch> batchAt(long start) {
        return Optional.ofNullable(batches.get(start)).map(span -> new Batch(start, span.records()));
    }

    @Override
    public void read(Batch batch, long first, ByteBuffer records) throws IOException {
        long position = (requireNonNull(batches.get(batch.start())).first() + first) * dataset.recordBytes();

        while (records.hasRemaining()) {
            if (cache.read(records, position + records.position()) < 0) {
                throw new IOException("The record cache is shorter than its index");
            }
        }
    }

    @Override
    public void close() throws IOException {
        cache.close();
    }
}
