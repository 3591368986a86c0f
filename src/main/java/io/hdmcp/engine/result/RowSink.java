package io.hdmcp.engine.result;

import com.fasterxml.jackson.databind.node.ArrayNode;
import java.io.IOException;

/** Takes a result's rows, on a worker. It belongs to that worker until the evaluation ends. */
public interface RowSink {
    /** Returns whether it wants another row. Those that it does not want are only counted. */
    boolean accept(ArrayNode row) throws IOException;

    /**
     * A cell whose JSON would be longer than this may come with its end missing, though still longer than this. It keeps
     * one huge list from filling the heap on its way to being cut.
     */
    default long maxCellCharacters() {
        return Long.MAX_VALUE;
    }
}
