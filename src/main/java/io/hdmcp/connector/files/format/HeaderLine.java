package io.hdmcp.connector.files.format;

import io.hdmcp.connector.files.column.AddressParser;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.Failure;
import io.hdmcp.model.error.SetupException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The line that names a delimited file's columns. DuckDB's CSV sniffer is not used to find it, because the sniffer can
 * mistake a malformed row for the header and silently drop the rows above it.
 */
record HeaderLine(TextFormat.Line line, char delimiter, List<String> cells) {
    private static final String FIELDS_DIRECTIVE = "#Fields:";
    private static final String DELIMITERS = ",\t;|";
    /** A line with fewer words than this is more likely a title than a space-separated header. */
    private static final int MIN_SPACE_SEPARATED_COLUMNS = 4;

    private static final Pattern NUMBER_OR_TIME = Pattern.compile("[-+]?\\d[\\d.,:/TZ +-]*");

    /** Returns the header at the line number that the user passed as --header-line. */
    static HeaderLine atLine(Path path, List<TextFormat.Line> head, long number) {
        for (int i = 0; i < head.size(); i++) {
            if (head.get(i).number() == number) {
                return split(head.get(i), i + 1 < head.size() ? head.get(i + 1).text() : null);
            }
        }
        throw new SetupException(LineReader.location(path, number)
                + ": --header-line points to this line, but it is blank or is not among the file's first lines.");
    }

    /**
     * Returns the header in a #Fields: comment, if there is one. The W3C extended log format (IIS, Windows Firewall,
     * CloudFront) names its columns that way.
     */
    static Optional<HeaderLine> ofFieldsDirective(List<TextFormat.Line> head) {
        Optional<String> firstRow = head.stream()
                .map(TextFormat.Line::text)
                .filter(text -> !text.startsWith("#"))
                .findFirst();
        return head.stream()
                .takeWhile(line -> line.text().startsWith("#"))
                .filter(line -> isFieldsDirective(line.text()))
                .findFirst()
                .map(line -> new HeaderLine(
                        line,
                        line.text().contains(",")
                                ? ','
                                : firstRow.orElse(line.text()).contains("\t") ? '\t' : ' ',
                        Stream.of(line.text()
                                        .substring(FIELDS_DIRECTIVE.length())
                                        .strip()
                                        .split("[\\s,]+", -1))
                                .map(name -> name.replaceFirst("\\)$", ""))
                                .toList()));
    }

    static boolean isFieldsDirective(String line) {
        return line.startsWith(FIELDS_DIRECTIVE);
    }

    /**
     * Finds the header among a file's first lines, or throws if it is unclear. The widest line of names is preferred,
     * because a title, a comment or a key-value line has fewer cells than the header below it.
     */
    static HeaderLine detect(Path path, List<TextFormat.Line> head) {
        List<HeaderLine> rows = new ArrayList<>();
        List<HeaderLine> likely = new ArrayList<>();
        for (int i = 0; i < head.size(); i++) {
            String below = i + 1 < head.size() ? head.get(i + 1).text() : null;
            HeaderLine row = split(head.get(i), below);
            boolean fitsBelow = below != null && cells(below, row.delimiter).size() == row.cells.size();
            boolean isComment = row.line.text().startsWith("#")
                    && (row.cells.size() == 1 || (row.line.text().startsWith("# ") && !fitsBelow));
            if (!isComment) {
                rows.add(row);
                if (fitsBelow && row.looksLikeColumnNames()) {
                    likely.add(row);
                }
            }
        }
        long widest = (likely.stream().anyMatch(row -> row.cells.size() > 1)
                        ? likely.stream()
                        : rows.stream().filter(HeaderLine::looksLikeColumnNames))
                .mapToLong(HeaderLine::namedCellCount)
                .max()
                .orElse(0);
        HeaderLine header = firstOfWidth(path, rows, widest).orElseGet(() -> split(head.get(0), null));
        if (!header.looksLikeColumnNames()
                || (header.cells.size() == 1 && header.cells.get(0).matches("\\S+\\.\\S+"))
                || rows.stream()
                        .anyMatch(row ->
                                header.cells.size() == 1 && row.cells.size() > 1 && !row.looksLikeColumnNames())) {
            throw new SetupException(
                    LineReader.location(path, header.line.number()) + ": " + Failure.quote(header.line.text())
                            + " is not a header. Add a line that names the columns, separated as the values are.");
        }
        List<HeaderLine> below = head.stream()
                .filter(row -> row.number() > header.line.number()
                        && !row.text().startsWith("#")
                        && !row.text().equals(header.line.text()))
                .map(row -> new HeaderLine(row, header.delimiter, cells(row.text(), header.delimiter)))
                .toList();
        if (!HeaderHeuristics.differsFromRows(header, below)) {
            throw header.ambiguityError(
                    path,
                    "a row. Add a line that names the columns or, if this is one, pass --header-line "
                            + header.line.number());
        }
        return header;
    }

    private SetupException ambiguityError(Path path, String otherwise) {
        return new SetupException(LineReader.location(path, line.number()) + ": " + Failure.quote(line.text())
                + " could be a header or " + otherwise + ".");
    }

    /**
     * Returns the first row with at least {@code widest} named cells. Returns the very first row instead if the rows
     * above that one do not look like a title, because skipping them would drop data.
     */
    private static Optional<HeaderLine> firstOfWidth(Path path, List<HeaderLine> rows, long widest) {
        int at = IntStream.range(0, rows.size())
                .filter(i -> rows.get(i).namedCellCount() >= widest)
                .findFirst()
                .orElse(-1);
        if (at < 0) {
            return Optional.empty();
        }
        // A title that contains commas can be as wide as the header below it.
        if (at + 2 < rows.size()
                && rows.get(at).hasCellWithSpace()
                && rows.get(at).namedCellCount() > 1
                && !rows.get(at + 1).hasCellWithSpace()
                && rows.get(at + 1).looksLikeColumnNames()
                && rows.get(at + 1).namedCellCount() == widest
                && rows.get(at + 2).hasValues()
                && !rows.get(at + 2).cells.stream().anyMatch(String::isEmpty)
                && rows.stream().skip(at + 2L).allMatch(HeaderLine::hasValues)) {
            boolean isTitle = !HeaderHeuristics.hasCommonColumnName(rows.get(at));
            if (isTitle != HeaderHeuristics.hasCommonColumnName(rows.get(at + 1))) {
                throw rows.get(at)
                        .ambiguityError(
                                path,
                                "a title. Pass --header-line "
                                        + rows.get(at).line.number() + " or "
                                        + rows.get(at + 1).line.number());
            }
            at += isTitle ? 1 : 0;
        }
        List<HeaderLine> above = rows.subList(0, at);
        boolean isClearHeader = at + 1 < rows.size()
                && (rows.get(at + 1).hasValues()
                        || (at <= 2 && above.stream().allMatch(row -> row.namedCellCount() == 1)));
        boolean hasTable = above.stream()
                .anyMatch(row -> row.namedCellCount() > 1
                        && (isValue(row.cells.get(0)) || (row.namedCellCount() > 2 && row.hasValues())));
        boolean isAlone = at + 1 == rows.size() && at == 1 && above.get(0).hasCellWithSpace();
        return Optional.of((isClearHeader || isAlone) && !hasTable ? rows.get(at) : rows.get(0));
    }

    private boolean hasCellWithSpace() {
        return cells.stream().anyMatch(cell -> cell.contains(" "));
    }

    boolean hasValues() {
        return cells.stream().anyMatch(HeaderLine::isValue);
    }

    private static HeaderLine split(TextFormat.Line line, @Nullable String below) {
        HeaderLine widestSplit = DELIMITERS
                .chars()
                .mapToObj(delimiter -> new HeaderLine(line, (char) delimiter, cells(line.text(), (char) delimiter)))
                .max(Comparator.comparingInt(row -> row.cells.size()))
                .orElseThrow();
        List<String> words = cells(line.text().strip(), ' ');
        boolean isSpaced = widestSplit.cells.size() == 1
                && words.size() >= MIN_SPACE_SEPARATED_COLUMNS
                && (below == null || cells(below.strip(), ' ').stream().anyMatch(HeaderLine::isValue));
        return isSpaced ? new HeaderLine(line, ' ', words) : widestSplit;
    }

    static List<String> cells(String line, char delimiter) {
        List<String> cells = new ArrayList<>();
        boolean quoted = false;
        for (int start = 0, at = 0; at <= line.length(); at++) {
            if (at == line.length() || (line.charAt(at) == delimiter && !quoted)) {
                String cell = line.substring(start, at).strip();
                cells.add(
                        cell.length() > 1 && cell.startsWith("\"") && cell.endsWith("\"")
                                ? cell.substring(1, cell.length() - 1).replace("\"\"", "\"")
                                : cell);
                start = at + 1;
            } else if (line.charAt(at) == '"') {
                quoted = !quoted;
            }
        }
        return cells;
    }

    /**
     * Counts the cells that are not blank. The first cell always counts, because a table's index column often has no
     * name.
     */
    private long namedCellCount() {
        return 1 + cells.stream().skip(1).filter(cell -> !cell.isEmpty()).count();
    }

    private boolean looksLikeColumnNames() {
        return 2 * namedCellCount() > cells.size() && cells.stream().noneMatch(HeaderLine::isValue);
    }

    private static boolean isValue(String cell) {
        return NUMBER_OR_TIME.matcher(cell).matches() || AddressParser.parse(cell) != null;
    }

    /** Returns the column names as SQL identifiers. An unnamed column has an empty name. */
    List<String> names() {
        return cells.stream()
                .map(cell -> SqlNames.identifier(cell.replaceFirst("^#[# ]*\"?(?=\\w)(.*?)\"?$", "$1")))
                .toList();
    }
}
