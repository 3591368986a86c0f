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
 * Collects a batch of records as columns of text. Each record's line is copied into one shared array, and its values
 * are ranges of that array. The set of columns carries over from one batch to the next. Not thread-safe.
 */
public final class RecordBuffer {
    /**
     * The target number of values in a batch. Larger batches overflow the CPU cache, and their arrays grow the heap.
     */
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
        /**
         * Whether to omit the column, because its JSON key has only ever held null or an object, whose keys have their
         * own columns.
         */
        boolean isHidden;

        private boolean isDropped;
        /**
         * Each row's start offset. The extra slot lets {@link RecordBuffer#tryRecord} parse a record when the batch is
         * full.
         */
        private int[] starts = new int[capacity + 1];

        private int[] ends = new int[capacity + 1];
        private BitSet lists = new BitSet();

        private Column(String name, DeclaredType declared) {
            this.name = name;
            this.declared = declared;
        }

        /**
         * Returns whether the column was removed because the record that added it was rejected. A parser that cached
         * the column must then look it up again.
         */
        boolean isDropped() {
            return isDropped;
        }

        /** Returns whether the column has a value in the current record. */
        public boolean hasValue() {
            return ends[rows] > starts[rows];
        }

        /** Returns the current record's value, or an empty string for NULL. */
        public String text() {
            return new String(bytes, starts[rows], ends[rows] - starts[rows], UTF_8);
        }

        /** Sets the current record's value to a range of the array that the parser was given. */
        public void put(int from, int to) {
            starts[rows] = from;
            ends[rows] = isDashNull && to - from == 1 && bytes[from] == '-' ? from : to;
        }

        /** Sets the current record's value. An empty string means NULL. */
        public void put(String text) {
            byte[] encoded = text.getBytes(UTF_8);
            int from = append(encoded, 0, encoded.length);
            put(from, size);
        }

        /** Sets the current record's value. ASCII text, the common case, is copied without creating a String. */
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
                throw new BadRecord(
                        "the line has a Unicode escape that is only half of a character (an unpaired surrogate)");
            }
        }

        /** Sets the current record's value to a list, given as a JSON array. */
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

    /** The text values of a batch. They are valid only until the next record is added to the buffer. */
    public record Batch(List<RawColumn> columns, TextColumn lines) {}

    /**
     * {@code correction} may change each record's values after it is parsed. A record that adds more than
     * {@code maxNewColumns} columns is rejected.
     */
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

    /** Returns the column with this name, adding it if it is new. Names that differ only in case are one column. */
    public Column column(String name, DeclaredType declared) {
        return byName.computeIfAbsent(SqlNames.foldCase(name), absent -> {
            if (columns.size() == Dataset.MAX_FIELDS) {
                throw new BadRecord("the line's keys make more than " + Dataset.MAX_FIELDS + " columns");
            }
            columns.add(new Column(name, declared));
            return columns.get(columns.size() - 1);
        });
    }

    /** Adds a column of a header. A duplicate name gets a numeric suffix, so the second "bytes" becomes bytes_2. */
    public Column newColumn(String name, DeclaredType declared, boolean isList) {
        String free = name;
        for (int number = 2; byName.containsKey(SqlNames.foldCase(free)); number++) {
            free = name + "_" + number;
        }
        Column column = column(free, declared);
        column.isList = isList;
        return column;
    }

    /** Returns the column with this lower-case name, if there is one. */
    public Optional<Column> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    public int columnCount() {
        return columns.size();
    }

    public boolean isFull() {
        return rows == capacity || size > MAX_BATCH_BYTES;
    }

    /** Adds a record. If it cannot be parsed, throws {@link BadRecord} and keeps none of its values or new columns. */
    public void add(RecordBytes record) {
        parse(record.array, record.from, record.to);
        rows++;
    }

    /** Returns whether the record can be parsed. Any columns that it adds are kept, but its values are not. */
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

    /** Appends the bytes to the shared array, and returns their offset in it. */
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

    /** Returns the records added so far, and starts a new batch. */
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
