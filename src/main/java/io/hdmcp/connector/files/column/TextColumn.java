package io.hdmcp.connector.files.column;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.model.SqlNames;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.apache.arrow.vector.VarCharVector;

/** One column of a batch of rows, as UTF-8 text. An empty value is NULL, and a list is stored as a JSON array. */
public final class TextColumn implements RawColumn.Values {
    /**
     * Common spellings of "no value". They count as NULL only in columns that are not text, because NA is also Namibia.
     */
    private static final Set<String> NULL_MARKERS =
            Set.of("-", "null", "n/a", "#n/a", "na", "nan", "-nan", "none", "\\n");

    public final byte[] bytes;
    public final int[] starts;
    public final int[] ends;
    /** The rows that hold a list. */
    final BitSet lists;

    public TextColumn(byte[] bytes, int[] starts, int[] ends, BitSet lists) {
        this.bytes = bytes;
        this.starts = starts;
        this.ends = ends;
        this.lists = lists;
    }

    /** An empty text stands for NULL. */
    public static TextColumn of(List<String> texts) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int[] offsets = new int[texts.size() + 1];
        for (int row = 0; row < texts.size(); row++) {
            bytes.writeBytes(texts.get(row).getBytes(UTF_8));
            offsets[row + 1] = bytes.size();
        }
        return atOffsets(bytes.toByteArray(), offsets);
    }

    public static TextColumn of(VarCharVector column, boolean holdsLists) {
        int[] offsets = new int[column.getValueCount() + 1];
        column.getOffsetBuffer()
                .nioBuffer(0, offsets.length * Integer.BYTES)
                .order(LITTLE_ENDIAN)
                .asIntBuffer()
                .get(offsets);
        byte[] bytes = new byte[offsets[offsets.length - 1]];
        column.getDataBuffer().getBytes(0, bytes);
        TextColumn texts = atOffsets(bytes, offsets);
        for (int row = 0; row < texts.rows(); row++) {
            if (texts.length(row) == 1 && bytes[texts.starts[row]] == '-') {
                texts.ends[row]--;
            } else if (holdsLists && texts.length(row) > 0) {
                texts.lists.set(row);
            }
        }
        return texts;
    }

    private static TextColumn atOffsets(byte[] bytes, int[] offsets) {
        return new TextColumn(
                bytes,
                Arrays.copyOf(offsets, offsets.length - 1),
                Arrays.copyOfRange(offsets, 1, offsets.length),
                new BitSet());
    }

    /** Returns a column of only these rows. */
    TextColumn select(int... rows) {
        TextColumn some = new TextColumn(bytes, new int[rows.length], new int[rows.length], new BitSet());
        for (int i = 0; i < rows.length; i++) {
            some.starts[i] = starts[rows[i]];
            some.ends[i] = ends[rows[i]];
            some.lists.set(i, lists.get(rows[i]));
        }
        return some;
    }

    public int rows() {
        return starts.length;
    }

    public int length(int row) {
        return ends[row] - starts[row];
    }

    public String text(int row) {
        return new String(bytes, starts[row], length(row), UTF_8);
    }

    public boolean isNullMarker(int row) {
        int length = length(row);
        byte first = length < 1 || length > 4 ? 0 : bytes[starts[row]];
        return (first == 'n' || first == 'N' || first == '#' || first == '-' || first == '\\')
                && NULL_MARKERS.contains(SqlNames.foldCase(text(row)));
    }

    /** Returns the rows that are neither NULL nor a NULL marker. */
    int[] rowsWithValues() {
        int[] rows = new int[rows()];
        int count = 0;
        for (int row = 0; row < rows.length; row++) {
            if (length(row) > 0 && !isNullMarker(row)) {
                rows[count++] = row;
            }
        }
        return count == rows.length ? rows : Arrays.copyOf(rows, count);
    }
}
