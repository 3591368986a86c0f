package io.hdmcp.engine.result;

import java.io.IOException;

/** Receives a result's rows in the service, on the thread that reads the engine process's output. */
public interface RowSink {
    ResultOutput output();

    void accept(RowBatch batch) throws IOException;

    /** Discards the rows received so far, because their statement failed and may run again. */
    void clear() throws IOException;
}
