package io.hdmcp.connector.hd.receiver;

/** Pauses, resumes and closes one incoming stream, over either transport. */
interface StreamFlowControl {
    /** Pauses the stream. Frames that are already in flight may still arrive. */
    void pause();

    void resume();

    /** Closes the stream, which tells the node to stop if it has not finished. */
    void close();
}
