package io.hdmcp.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.engine.RowSink;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.Writer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;

/**
 * Holds a result's rows on disk until the query has succeeded, so that any number can be printed and a failure prints
 * none of them.
 */
final class RowSpool implements RowSink, Closeable {
    private final FileChannel file;
    private final Writer lines;

    RowSpool() throws IOException {
        file = FileChannel.open(
                Files.createTempFile("hd-mcp-rows-", ""),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        lines = new BufferedWriter(Channels.newWriter(file, UTF_8));
    }

    @Override
    public boolean accept(ArrayNode row) throws IOException {
        lines.append(row.toString()).append('\n');
        return true;
    }

    /** The rows from the first, each as JSON text. It ends any stream given before. */
    Stream<String> rows() throws IOException {
        lines.flush();
        return new BufferedReader(Channels.newReader(file.position(0), UTF_8)).lines();
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
