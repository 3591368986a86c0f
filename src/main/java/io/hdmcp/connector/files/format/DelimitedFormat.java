package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.connector.files.column.ColumnNames;
import io.hdmcp.connector.files.column.DeclaredType;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.error.SetupException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** CSV and other delimited text with a header line. */
public final class DelimitedFormat implements TextFormat {
    private final HeaderLine header;
    private final byte[] headerBytes;
    private final String blankCharacters;
    private final CellSplitter quoting;

    private DelimitedFormat(HeaderLine header) {
        this.header = header;
        this.headerBytes = header.line().text().getBytes(UTF_8);
        this.blankCharacters = " \t\"" + header.delimiter();
        this.quoting = new CellSplitter(header.delimiter(), header.cells().size());
    }

    /** Finds the header, or throws if there is no clear one. {@code headerLine} is the user's --header-line, if any. */
    public static TextFormat of(Path path, List<Line> head, @Nullable Long headerLine) {
        HeaderLine header = headerLine != null
                ? HeaderLine.atLine(path, head, headerLine)
                : HeaderLine.ofFieldsDirective(head).orElseGet(() -> HeaderLine.detect(path, head));
        if (header.cells().size() > Dataset.MAX_FIELDS) {
            throw new SetupException(LineReader.location(path, header.line().number()) + ": there must be 1 to "
                    + Dataset.MAX_FIELDS + " columns.");
        }
        return new DelimitedFormat(header);
    }

    @Override
    public String name() {
        return switch (header.delimiter()) {
                    case ',' -> "CSV";
                    case '\t' -> "text separated by tabs";
                    case ' ' -> "text separated by spaces";
                    case ';' -> "text separated by semicolons";
                    default -> "text separated by bars";
                }
                + " under a header in line " + header.line().number();
    }

    @Override
    public @Nullable CellSplitter quotingAt(long line) {
        return line > header.line().number() ? quoting : null;
    }

    @Override
    public boolean isRecord(LineReader line) {
        return line.number() > header.line().number()
                && !line.containsOnly(blankCharacters)
                && !(header.cells().size() > 1 && line.isExactly(headerBytes))
                && !(line.startsWith('#') && isComment(line));
    }

    /**
     * Returns whether a line that starts with '#' is a comment, rather than a record whose first value starts with '#'.
     */
    private boolean isComment(LineReader line) {
        String text = line.text();
        if (HeaderLine.isFieldsDirective(header.line().text())) {
            if (HeaderLine.isFieldsDirective(text)
                    && line.hasLineBreak()
                    && !text.strip().equals(header.line().text().strip())) {
                throw new SetupException(line.location()
                        + ": the #Fields change here. Put each part in a file of its own, and serve their folder.");
            }
            return true;
        }
        return header.cells().size() == 1
                ? text.matches("#+( .*)?")
                : text.indexOf(header.delimiter()) < 0
                        || (text.startsWith("# ")
                                && HeaderLine.cells(text, header.delimiter()).size()
                                        != header.cells().size());
    }

    @Override
    public Parser newParser(RecordBuffer out) {
        DeclaredType type = header.delimiter() == ';' ? DeclaredType.UNKNOWN_WITH_SEMICOLONS : DeclaredType.UNKNOWN;
        List<String> names = header.names();
        return parser(
                header.delimiter(),
                IntStream.range(0, names.size())
                        .mapToObj(i -> out.newColumn(
                                names.get(i).isEmpty() ? ColumnNames.UNNAMED_PREFIX + (i + 1) : names.get(i),
                                type,
                                false))
                        .toList());
    }

    /** Returns a parser that puts each cell in its column, with surrounding spaces trimmed. */
    public static Parser parser(char delimiter, List<RecordBuffer.Column> columns) {
        CellSplitter cells = new CellSplitter(delimiter, columns.size());
        return (bytes, from, to) -> {
            int count = cells.split(bytes, from, to);
            if (count != cells.width) {
                throw count < 0
                        ? new BadRecord("a quote is out of place or never closed")
                        : BadRecord.wrongWidth(count, cells.width);
            }
            for (int i = 0; i < count; i++) {
                int start = cells.starts[i];
                int end = cells.ends[i];
                while (start < end && bytes[start] == ' ') {
                    start++;
                }
                while (start < end && bytes[end - 1] == ' ') {
                    end--;
                }
                if (cells.hasEscapes[i]) {
                    columns.get(i).put(new String(bytes, start, end - start, UTF_8).replace("\"\"", "\""));
                } else {
                    columns.get(i).put(start, end);
                }
            }
        };
    }
}
