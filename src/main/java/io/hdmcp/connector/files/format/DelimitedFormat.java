package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.connector.files.column.ColumnSource;
import io.hdmcp.connector.files.column.FileChunk;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.connector.files.column.ReadOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** CSV and its kin, under a header: a spreadsheet's export, Argus, nfdump, AWS VPC flow logs. */
final class DelimitedFormat implements TextFormat {
    private static final byte[] COMMENT = {'#'};
    private static final Pattern NFDUMP_SUMMARY = Pattern.compile(
            "Summary|No match(ing|ed) flows|flows,bytes,packets,avg_bps,avg_pps,avg_bpp|\\d+(,\\d+){5}");
    private static final int NFDUMP_SUMMARY_BYTES = 130;

    private final HeaderLine header;
    private final ReadOptions options;
    private final byte[] headerBytes;
    private final String blankCharacters;
    private final boolean isNfdump;

    DelimitedFormat(HeaderLine header, ReadOptions options) {
        this.header = header;
        this.options = options;
        this.headerBytes = header.line().text().getBytes(UTF_8);
        this.blankCharacters = " \t\"" + header.delimiter();
        this.isNfdump = header.cells().size() > 6 && header.line().text().matches("(ts,te,td|firstSeen),.*");
    }

    @Override
    public String name() {
        return (isNfdump
                        ? "nfdump's CSV"
                        : header.delimiter() == ','
                                ? "CSV"
                                : "text separated by "
                                        + switch (header.delimiter()) {
                                            case '\t' -> "tabs";
                                            case ' ' -> "spaces";
                                            case ';' -> "semicolons";
                                            default -> "bars";
                                        })
                + " under a header in line " + header.line().number();
    }

    @Override
    public int quotingDelimiter(long line) {
        return line > header.line().number() ? header.delimiter() : LineReader.UNQUOTED;
    }

    @Override
    public boolean isRecord(LineReader line) {
        return line.number() > header.line().number()
                && !line.containsOnly(blankCharacters)
                && !(header.cells().size() > 1 && line.length() == headerBytes.length && line.startsWith(headerBytes))
                && !(line.startsWith(COMMENT) && isComment(line.text()))
                && !(isNfdump
                        && line.length() < NFDUMP_SUMMARY_BYTES
                        && NFDUMP_SUMMARY.matcher(line.text()).matches());
    }

    /** A value may start with # too. */
    private boolean isComment(String line) {
        return header.cells().size() == 1
                ? line.matches("#+( .*)?")
                : line.indexOf(header.delimiter()) < 0 || (line.startsWith("# ") && !looksComplete(line));
    }

    @Override
    public boolean looksComplete(String line) {
        return HeaderLine.cells(line, header.delimiter()).size()
                        == header.cells().size()
                && line.chars().filter(character -> character == '"').count() % 2 == 0;
    }

    @Override
    public FileChunk chunk(Path records, long rows, LongFunction<String> locationOfRow) {
        List<String> names = header.names();
        List<InferredType> candidateTypes = InferredType.candidatesForText(options, header.delimiter() == ';');
        List<ColumnSource> sources = IntStream.range(0, names.size())
                .mapToObj(i -> new ColumnSource(
                        names.get(i).isEmpty() ? ColumnSource.UNNAMED_PREFIX + (i + 1) : names.get(i),
                        "c" + i,
                        // The label 2000-1-1 is no date.
                        isNfdump && names.get(i).startsWith("mpls") ? List.of(InferredType.TEXT) : candidateTypes))
                .toList();
        return new FileChunk(
                ImportSql.readCsvSql(records, String.valueOf(header.delimiter()), "\"", names.size()),
                sources,
                rows,
                locationOfRow,
                true);
    }
}
