package io.hdmcp.sql.random;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.cli.RunningService;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.RecordLayoutBuilder;
import io.hdmcp.testing.MemorySnapshot;
import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32;

/**
 * A random schema with random records, whose values are mostly at the edges of their types. A value is a BigInteger
 * (for an address its 128 bits, for a time its nanoseconds since 1970), a Boolean, a String or null.
 */
final class RandomTable {
    static final long SECONDS = 300;
    static final BigInteger MAPPED = BigInteger.valueOf(0xffffL << 32);
    static final String TEXT_ADDRESS = "10.0.0.1";
    static final String TEXT_PREFIX = "1.0.0.0/8";
    static final List<String> TEXTS = List.of(
            "",
            "a",
            "b",
            "A",
            "ab",
            "a b",
            "é",
            "it's",
            TEXT_ADDRESS,
            TEXT_PREFIX,
            "\uFFFD",
            "0123456789",
            "0123456789x");

    private static final List<FieldType> TYPES = List.of(
            FieldType.UINT8,
            FieldType.INT8,
            FieldType.UINT16,
            FieldType.INT16,
            FieldType.UINT32,
            FieldType.INT32,
            FieldType.UINT64,
            FieldType.INT64,
            FieldType.UINT128,
            FieldType.INT128,
            FieldType.BOOLEAN,
            FieldType.STRING,
            FieldType.TEXT,
            FieldType.IPV4,
            FieldType.IPV4,
            FieldType.IPV6,
            FieldType.IPV6,
            FieldType.TIMESTAMP);

    final String name;
    final List<Field> fields = new ArrayList<>();
    final List<Map<String, Object>> rows = new ArrayList<>();
    final VersionedDataset versioned;
    private final Random random;

    RandomTable(String name, Random random) {
        this.name = name;
        this.random = random;
        RecordLayoutBuilder layout = new RecordLayoutBuilder(16);
        Field id = layout.add("id", FieldType.UINT16, "");
        Field key = layout.add("k", FieldType.UINT8, 1, true, null, "");
        Field time = switch (random.nextInt(4)) {
            case 0 -> layout.add("ts", FieldType.UINT32, "");
            case 1 -> layout.add("ts", FieldType.UINT16, 2, false, TimeUnit.MILLISECONDS, "");
            case 2 -> layout.add("ts", FieldType.UINT64, 8, false, TimeUnit.NANOSECONDS, "");
            default -> layout.add("ts", FieldType.TIMESTAMP, "");
        };
        fields.addAll(List.of(id, key, time));
        for (int i = random.nextInt(3, 9); i > 0; i--) {
            FieldType type = pick(random, TYPES);
            fields.add(layout.add(
                    "c" + i, type, type == FieldType.STRING ? 10 : type.bytes(), random.nextBoolean(), null, ""));
        }
        Dataset dataset = layout.dataset(name, "", time, 60);
        NavigableMap<Long, byte[]> batches = new TreeMap<>();
        for (long start = RunningService.START; start < RunningService.START + SECONDS; start += 60) {
            ByteArrayOutputStream batch = new ByteArrayOutputStream();
            for (int i = random.nextInt(4, 12); i > 0; i--) {
                batch.writeBytes(newRecord(dataset, start));
            }
            batches.put(start, batch.toByteArray());
        }
        versioned = VersionedDataset.of(new MemorySnapshot(dataset, batches));
    }

    private byte[] newRecord(Dataset dataset, long batchStart) {
        // Bytes that belong to no field, or to a field that is NULL, are left as random garbage.
        byte[] record = new byte[dataset.recordBytes()];
        random.nextBytes(record);
        Map<String, Object> row = new HashMap<>();
        ByteArrayOutputStream texts = new ByteArrayOutputStream();
        for (Field field : fields) {
            Object value = switch (field.name()) {
                case "id" -> BigInteger.valueOf(rows.size());
                case "k" -> BigInteger.valueOf(random.nextInt(12));
                case "ts" -> timeIn(field, batchStart);
                default -> value(field, random);
            };
            if (value instanceof String text && field.type() == FieldType.STRING && text.length() > field.bytes()) {
                value = "";
            }
            write(record, texts, field, value, batchStart);
            boolean isNull = field.isNullable() && random.nextInt(4) == 0;
            if (field.isNullable()) {
                int bit = 1 << (field.nullBit() % 8);
                record[field.nullBit() / 8] =
                        (byte) (isNull ? record[field.nullBit() / 8] | bit : record[field.nullBit() / 8] & ~bit);
            }
            row.put(field.name(), isNull ? null : value);
        }
        rows.add(row);
        return ByteBuffer.allocate(record.length + texts.size())
                .put(record)
                .put(texts.toByteArray())
                .array();
    }

    private BigInteger timeIn(Field field, long batchStart) {
        long tickNanos =
                field.offsetUnit() != null ? field.offsetUnit().toNanos(1) : field.isTimestamp() ? 1000 : 1_000_000_000;
        long offset =
                pick(random, List.of(0L, tickNanos, 60_000_000_000L - tickNanos, random.nextInt(60) * 1_000_000_000L));
        return field.isTimestamp()
                ? BigInteger.valueOf(batchStart * 1_000_000_000 + offset)
                : BigInteger.valueOf(batchStart + offset / tickNanos);
    }

    static Object value(Field field, Random random) {
        return switch (field.type()) {
            case BOOLEAN -> random.nextBoolean();
            case STRING, TEXT -> pick(random, TEXTS);
            case IPV4 -> ipv4(random);
            case IPV6 ->
                random.nextBoolean()
                        ? ipv4(random)
                        : pick(
                                random,
                                List.of(
                                        BigInteger.ZERO,
                                        BigInteger.ONE,
                                        BigInteger.valueOf(0x0a000001),
                                        MAPPED.subtract(BigInteger.ONE),
                                        BigInteger.ONE.shiftLeft(48),
                                        BigInteger.ONE.shiftLeft(127),
                                        BigInteger.ONE.shiftLeft(128).subtract(BigInteger.ONE),
                                        BigInteger.valueOf(0x20010db8)
                                                .shiftLeft(96)
                                                .add(new BigInteger(2, random).shiftLeft(random.nextInt(94)))));
            case TIMESTAMP ->
                BigInteger.valueOf((RunningService.START + random.nextInt(-2, 3) * 43_200L) * 1_000_000_000
                        + random.nextInt(-1, 2) * 1000L);
            default -> {
                int bits = field.bytes() * 8 - (field.type().isSigned() ? 1 : 0);
                BigInteger max = BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
                BigInteger size = pick(
                        random,
                        List.of(
                                max,
                                max.subtract(BigInteger.ONE),
                                BigInteger.ZERO,
                                new BigInteger(2, random),
                                new BigInteger(bits, random),
                                ipv4(random).subtract(MAPPED).and(max)));
                yield field.type().isSigned() && random.nextBoolean() ? size.not() : size;
            }
        };
    }

    static BigInteger ipv4(Random random) {
        return MAPPED.add(BigInteger.valueOf(pick(
                random,
                List.of(
                        0L,
                        1L,
                        0x09ffffffL,
                        0x0a000000L,
                        0x0a000001L,
                        0x0a0001ffL,
                        0x7fffffffL,
                        0x80000000L,
                        0xc0a80101L,
                        0xffffffffL))));
    }

    private void write(byte[] record, ByteArrayOutputStream texts, Field field, Object value, long batchStart) {
        if (value instanceof String text) {
            byte[] bytes =
                    text.equals("\uFFFD") && random.nextBoolean() ? new byte[] {(byte) 0xff} : text.getBytes(UTF_8);
            if (field.type() == FieldType.TEXT) {
                texts.writeBytes(bytes);
                CRC32 checksum = new CRC32();
                checksum.update(bytes);
                bytes = ByteBuffer.allocate(8)
                        .order(LITTLE_ENDIAN)
                        .putInt(bytes.length)
                        .putInt((int) checksum.getValue())
                        .array();
            }
            System.arraycopy(Arrays.copyOf(bytes, field.bytes()), 0, record, field.position(), field.bytes());
            return;
        }
        BigInteger stored = value instanceof Boolean truth
                ? BigInteger.valueOf(truth ? random.nextInt(1, 256) : 0)
                : (BigInteger) value;
        if (field.offsetUnit() != null) {
            stored = BigInteger.valueOf((stored.longValue() - batchStart * 1_000_000_000)
                    / field.offsetUnit().toNanos(1));
        } else if (field.isTimestamp()) {
            stored = stored.divide(BigInteger.valueOf(1000));
        }
        for (int i = 0; i < field.bytes(); i++) {
            record[field.position() + i] = stored.shiftRight(8 * i).byteValue();
        }
    }

    static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
