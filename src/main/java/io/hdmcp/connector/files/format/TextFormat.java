package io.hdmcp.connector.files.format;

import io.hdmcp.connector.files.column.FileChunk;
import io.hdmcp.connector.files.column.ReadOptions;
import io.hdmcp.model.error.SetupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/** A kind of text file: which of its lines are records, and how DuckDB is to read those. */
public interface TextFormat {
    /** One of a file's first lines. */
    record Line(long number, String text) {}

    /** Nothing if the file does not yet say. {@code head} has no blank line. */
    static Optional<TextFormat> detect(Path path, List<Line> head, ReadOptions options) {
        if (head.isEmpty()) {
            return Optional.empty();
        }
        String first = head.get(0).text().strip();
        if (first.contains("\0") || first.contains("\uFFFD")) {
            throw new SetupException(
                    LineReader.location(path, head.get(0).number())
                            + ": it is not UTF-8 text. Save the file as UTF-8 CSV, JSON lines or Parquet; for nfcapd's files, use nfdump -o csv.");
        }
        if (head.stream()
                .map(line -> line.text().strip())
                .filter(line -> !line.startsWith("#") && !line.startsWith("//"))
                .limit(1)
                .anyMatch(line -> line.matches("(?s)\\{.*|\\[\\s*(\\{.*)?"))) {
            return Optional.of(new JsonLinesFormat(options));
        }
        Long headerLine = options.headerLine();
        return ZeekFormat.isZeekHeader(first)
                ? ZeekFormat.of(head)
                : Optional.of(new DelimitedFormat(
                        headerLine == null ? HeaderLine.detect(path, head) : HeaderLine.atLine(path, head, headerLine),
                        options));
    }

    String name();

    /** The delimiter after which a quote opens a cell in this line. */
    default int quotingDelimiter(long line) {
        return LineReader.UNQUOTED;
    }

    boolean isRecord(LineReader line);

    /** Whether a line has all that a record needs. */
    boolean looksComplete(String line);

    /** Whether a line that looks whole could still be the start of a longer one. */
    default boolean mayCompleteLineGrow() {
        return true;
    }

    /** {@code records} has so many {@code rows}, each ended by LF, and nothing else. */
    FileChunk chunk(Path records, long rows, LongFunction<String> locationOfRow) throws IOException;
}
