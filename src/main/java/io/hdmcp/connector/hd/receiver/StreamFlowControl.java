package io.hdmcp.connector.hd.receiver;

/** One stream's way in, over either transport. */
interface StreamFlowControl {
    /** What is already on its way may still come. */
    void pause();

    void resume();

    /** Tells a node that has not finished to stop. */
    void close();
}
