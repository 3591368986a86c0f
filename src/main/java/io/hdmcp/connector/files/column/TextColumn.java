package io.hdmcp.connector.files.column;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.model.SqlNames;
import java.util.Arrays;
import java.util.Set;
import org.apache.arrow.vector.VarCharVector;

/** One column of some rows, as DuckDB has read it. Where a value starts at its end, it is NULL. */
public final class TextColumn {
    /** How exports write "no value". They count as that only among values that are not text: NA is also Namibia. */
    private static final Set<String> NULL_MARKERS = Set.of("null", "n/a", "#n/a", "na", "nan", "-nan", "none", "\\n");

    public final byte[] bytes;
    public final int[] starts;
    final int[] ends;

    public TextColumn(VarCharVector column, boolean isPadded) {
        int rows = column.getValueCount();
        int[] offsets = new int[rows + 1];
        column.getOffsetBuffer()
                .nioBuffer(0, offsets.length * Integer.BYTES)
                .order(LITTLE_ENDIAN)
                .asIntBuffer()
                .get(offsets);
        bytes = new byte[offsets[rows]];
        column.getDataBuffer().getBytes(0, bytes);
        starts = Arrays.copyOf(offsets, rows);
        ends = Arrays.copyOfRange(offsets, 1, rows + 1);
        for (int row = 0; row < rows; row++) {
            while (isPadded && length(row) > 0 && bytes[starts[row]] == ' ') {
                starts[row]++;
            }
            while (isPadded && length(row) > 0 && bytes[ends[row] - 1] == ' ') {
                ends[row]--;
            }
            if (length(row) == 1 && bytes[starts[row]] == '-') {
                ends[row]--;
            }
        }
    }

    private TextColumn(byte[] bytes, int start, int end) {
        this.bytes = bytes;
        this.starts = new int[] {start};
        this.ends = new int[] {end};
    }

    /** A column of that one value. */
    public TextColumn only(int row) {
        return new TextColumn(bytes, starts[row], ends[row]);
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
        return length(row) <= 4 && NULL_MARKERS.contains(SqlNames.foldCase(text(row)));
    }
}
