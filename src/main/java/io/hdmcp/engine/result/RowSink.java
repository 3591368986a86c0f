package io.hdmcp.engine.result;

import java.io.IOException;

/** Takes a result's rows in the service. It is called on the thread that reads the engine process's output. */
public interface RowSink {
    ResultOutput output();

    void accept(RowBatch batch) throws IOException;

    /** Forgets the rows that it has taken, because their statement failed and may run again. */
    void clear() throws IOException;
}
