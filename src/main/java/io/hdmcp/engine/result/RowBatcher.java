package io.hdmcp.engine.result;

import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.model.Json;
import io.hdmcp.model.error.Failure;
import java.io.ByteArrayOutputStream;
import java.util.function.Consumer;

/** Writes the first rows of a result as batches of JSON, within the reader's {@link RowLimits}. */
public final class RowBatcher {
    private static final int BATCH_BYTES = 128 << 10;

    private final RowLimits limits;
    private final Consumer<RowBatch> out;
    private final ByteArrayOutputStream batch = new ByteArrayOutputStream();
    private int batchRows;
    private long rows;
    /** The size of the rows as one JSON array: the opening bracket, plus each row and the comma or bracket after it. */
    private long bytes = 1;

    private boolean hasTruncatedCells;

    public RowBatcher(RowLimits limits, Consumer<RowBatch> out) {
        this.limits = limits;
        this.out = out;
    }

    /** Adds the row if it fits, and returns whether there is room for another. */
    public boolean add(ArrayNode row) {
        byte[] json = Json.bytes(row);
        if (json.length > limits.maxRowBytes()) {
            throw new Failure(
                    TOO_LARGE,
                    "A row is larger than " + (limits.maxRowBytes() >> 20)
                            + " MiB. Select part of its longest value, or unnest it.");
        }
        bytes += json.length + 1;
        if (bytes <= limits.maxBytes()) {
            append(json);
            return rows < limits.maxRows();
        }
        // Cells are truncated only when the first row alone exceeds the limit, so that the result has at least one row.
        if (rows == 0) {
            append(Json.bytes(CellTruncator.cutToFit(row, Math.toIntExact(limits.maxBytes()))));
            hasTruncatedCells = true;
        }
        return false;
    }

    private void append(byte[] json) {
        if (batchRows++ > 0) {
            batch.write(',');
        }
        batch.writeBytes(json);
        rows++;
        if (batch.size() >= BATCH_BYTES) {
            flush();
        }
    }

    public void flush() {
        if (batchRows > 0) {
            out.accept(new RowBatch(batch.toByteArray(), batchRows));
            batch.reset();
            batchRows = 0;
        }
    }

    public boolean hasTruncatedCells() {
        return hasTruncatedCells;
    }
}
