package io.hdmcp.connector.records;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.RecordChunk;
import io.hdmcp.model.RecordSizes;
import io.hdmcp.segment.ColumnBatches;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Converts a chunk of consecutive records into one batch of Arrow columns. */
public final class RecordColumns implements ColumnBatches {
    /** Small enough that a block of records stays in the CPU cache while each column is copied out of it. */
    private static final int BLOCK_RECORDS = 1024;

    private final Dataset dataset;
    private final RecordChunk chunk;
    private boolean isDelivered;

    public RecordColumns(Dataset dataset, RecordChunk chunk) {
        this.dataset = dataset;
        this.chunk = chunk;
    }

    @Override
    public List<Field> fields() {
        return dataset.fields();
    }

    @Override
    public long maxRows() {
        return chunk.count();
    }

    @Override
    public boolean fillNext(VectorSchemaRoot batch) {
        if (isDelivered) {
            return false;
        }
        isDelivered = true;
        ByteBuffer fixed = RecordSizes.of(dataset).withoutTexts(chunk.records());
        List<ArrowColumnWriter> writers = new ArrayList<>();
        for (int i = 0; i < dataset.fields().size(); i++) {
            writers.add(new ArrowColumnWriter(dataset, dataset.fields().get(i), chunk, fixed, batch.getVector(i)));
        }
        int runStart = 0;
        for (RecordChunk.Run run : chunk.runs()) {
            int runEnd = runStart + run.count();
            for (int from = runStart; from < runEnd; from += BLOCK_RECORDS) {
                for (ArrowColumnWriter writer : writers) {
                    writer.write(from, Math.min(runEnd, from + BLOCK_RECORDS), run.batchStart());
                }
            }
            runStart = runEnd;
        }
        batch.setRowCount(runStart);
        return true;
    }
}
