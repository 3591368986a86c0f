package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.connector.files.column.RawColumn;
import io.hdmcp.connector.files.column.TextColumn;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.Utf8;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Collects the values of some records as columns of text. Each record's line is copied into one array, and its values
 * point into that. Columns last from one batch of records to the next. One thread uses it.
 */
public final class RecordBuffer {
    /** Larger batches leave the processor's cache, and their arrays make the heap grow. */
    private static final int BATCH_VALUES = 100_000;
    /** Each column of a batch has a fixed cost, which a file with hundreds of columns would otherwise pay too often. */
    private static final int MIN_BATCH_ROWS = 1024;

    private static final int MAX_BATCH_BYTES = 16 << 20;

    private final List<Column> columns = new ArrayList<>();
    private final Map<String, Column> byName = new HashMap<>();
    private final Consumer<RecordBuffer> correction;
    private final RecordSyntax.Parser parser;
    private final boolean isDashNull;
    private final int maxNewColumns;
    private final Column lines;

    private byte[] bytes = new byte[16 << 10];
    private int size;
    private int rows;
    private int capacity = MIN_BATCH_ROWS;

    public final class Column {
        final String name;
        DeclaredType declared;
        boolean isList;
        /** A JSON key that is null in one line and an object in another is no column of its own. */
        boolean isHidden;

        private boolean isDropped;
        /** One more than a batch holds, for a record that is only tried. */
        private int[] starts = new int[capacity + 1];

        private int[] ends = new int[capacity + 1];
        private BitSet lists = new BitSet();

        private Column(String name, DeclaredType declared) {
            this.name = name;
            this.declared = declared;
        }

        /** Whether the record that added it was set aside, so that it has to be looked up again. */
        boolean isDropped() {
            return isDropped;
        }

        /** In the current record. */
        public boolean hasValue() {
            return ends[rows] > starts[rows];
        }

        /** Empty for NULL. */
        public String text() {
            return new String(bytes, starts[rows], ends[rows] - starts[rows], UTF_8);
        }

        /** The value is a part of the record's line. */
        public void put(int from, int to) {
            starts[rows] = from;
            ends[rows] = isDashNull && to - from == 1 && bytes[from] == '-' ? from : to;
        }

        public void put(String text) {
            byte[] encoded = text.getBytes(UTF_8);
            int from = append(encoded, 0, encoded.length);
            put(from, size);
        }

        /** Most text is ASCII, and is copied without making a string of it. */
        void put(char[] characters, int offset, int length) {
            reserve(length);
            int all = 0;
            for (int i = 0; i < length; i++) {
                all |= characters[offset + i];
                bytes[size + i] = (byte) characters[offset + i];
            }
            if (all < 0x80) {
                size += length;
                put(size - length, size);
            } else if (UTF_8.newEncoder().canEncode(CharBuffer.wrap(characters, offset, length))) {
                put(new String(characters, offset, length));
            } else {
                throw new BadRecord("the line has an escape that is half of a character");
            }
        }

        /** {@code json} is an array. */
        public void putList(String json) {
            put(json);
            lists.set(rows);
        }

        private void clear() {
            ends[rows] = starts[rows];
            lists.clear(rows);
        }

        private TextColumn take(int nextCapacity) {
            TextColumn texts = new TextColumn(bytes, Arrays.copyOf(starts, rows), Arrays.copyOf(ends, rows), lists);
            if (nextCapacity != capacity) {
                starts = new int[nextCapacity + 1];
                ends = new int[nextCapacity + 1];
            }
            Arrays.fill(starts, 0);
            Arrays.fill(ends, 0);
            lists = new BitSet();
            return texts;
        }
    }

    /** The texts of a batch. They are valid until the next record is added. */
    public record Batch(List<RawColumn> columns, TextColumn lines) {}

    /** {@code correction} may change the values of each record once it has been parsed. A record that adds more than {@code maxNewColumns} is set aside. */
    public RecordBuffer(RecordSyntax syntax, boolean isDashNull, int maxNewColumns, Consumer<RecordBuffer> correction) {
        this.isDashNull = isDashNull;
        this.maxNewColumns = maxNewColumns;
        this.correction = correction;
        this.lines = new Column("", DeclaredType.TEXT);
        this.parser = syntax.newParser(this);
    }

    /** How many rows a batch with this many columns should have. */
    public static int batchRows(int columnCount) {
        return Math.max(MIN_BATCH_ROWS, BATCH_VALUES / Math.max(1, columnCount));
    }

    /** Adds the column if it is new. Names that differ only in case are one column. */
    public Column column(String name, DeclaredType declared) {
        return byName.computeIfAbsent(SqlNames.foldCase(name), absent -> {
            if (columns.size() == Dataset.MAX_FIELDS) {
                throw new BadRecord("the line's keys make more than " + Dataset.MAX_FIELDS + " columns");
            }
            columns.add(new Column(name, declared));
            return columns.get(columns.size() - 1);
        });
    }

    /** For a header. A name that is taken gets a number, so the second "bytes" is bytes_2. */
    public Column newColumn(String name, DeclaredType declared, boolean isList) {
        String free = name;
        for (int number = 2; byName.containsKey(SqlNames.foldCase(free)); number++) {
            free = name + "_" + number;
        }
        Column column = column(free, declared);
        column.isList = isList;
        return column;
    }

    /** {@code name} is in lower case. */
    public Optional<Column> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    public int columnCount() {
        return columns.size();
    }

    public boolean isFull() {
        return rows == capacity || size > MAX_BATCH_BYTES;
    }

    /** Throws {@link BadRecord}, and then keeps none of the record's values or new columns. */
    public void add(RecordBytes record) {
        parse(record.array, record.from, record.to);
        rows++;
    }

    /** Keeps the record's columns but not its values. Returns false if it cannot be read. */
    public boolean tryRecord(RecordBytes record) {
        int sizeBefore = size;
        try {
            parse(record.array, record.from, record.to);
            discard(sizeBefore, columns.size());
            return true;
        } catch (BadRecord unreadable) {
            return false;
        }
    }

    private void parse(byte[] record, int from, int to) {
        if (to - from > LineReader.MAX_BYTES) {
            throw new BadRecord("the line is longer than 2 MB");
        }
        if (!Utf8.isAscii(record, from, to - from)
                && !ByteBufUtil.isText(Unpooled.wrappedBuffer(record), from, to - from, UTF_8)) {
            throw new BadRecord("the line is not UTF-8 text");
        }
        int columnsBefore = columns.size();
        int start = append(record, from, to);
        lines.starts[rows] = start;
        lines.ends[rows] = size;
        try {
            parser.parse(bytes, start, size);
            correction.accept(this);
            if (columns.size() - columnsBefore > maxNewColumns) {
                throw new BadRecord("the line has more than " + maxNewColumns + " keys that other lines lack");
            }
        } catch (BadRecord unreadable) {
            discard(start, columnsBefore);
            throw unreadable;
        }
    }

    private void discard(int keptBytes, int keptColumns) {
        size = keptBytes;
        while (columns.size() > keptColumns) {
            Column added = columns.remove(columns.size() - 1);
            added.isDropped = true;
            byName.remove(SqlNames.foldCase(added.name));
        }
        columns.forEach(Column::clear);
    }

    /** Returns where the bytes begin. */
    private int append(byte[] source, int from, int to) {
        reserve(to - from);
        System.arraycopy(source, from, bytes, size, to - from);
        size += to - from;
        return size - (to - from);
    }

    private void reserve(int count) {
        if (size + count > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + count, 2 * bytes.length));
        }
    }

    /** Gives the records that have been added, and begins another batch. */
    public Batch take() {
        int nextCapacity = batchRows(columns.size());
        List<RawColumn> taken = new ArrayList<>();
        for (Column column : columns) {
            TextColumn texts = column.take(nextCapacity);
            if (!column.isHidden) {
                taken.add(new RawColumn(column.name, column.declared, column.isList, texts));
            }
        }
        Batch batch = new Batch(taken, lines.take(nextCapacity));
        capacity = nextCapacity;
        rows = 0;
        size = 0;
        return batch;
    }
}
