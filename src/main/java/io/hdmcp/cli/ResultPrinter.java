package io.hdmcp.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.model.Json;
import io.hdmcp.model.SpreadsheetText;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.request.RowSpool;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Prints every row of a result. Text from records is untrusted, so a table escapes control characters, which a terminal
 * would interpret, and CSV escapes text that a spreadsheet would run as a formula.
 */
final class ResultPrinter {
    private static final int LINES_PER_OUTPUT_CHECK = 1024;

    /** Longer cells are printed whole, but do not widen their column. */
    private static final int MAX_COLUMN_WIDTH = 60;
    /** A number whose decimal scale is beyond this, in either direction, is printed with an exponent. */
    private static final int MAX_PLAIN_SCALE = 24;

    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");
    private static final Pattern NEEDS_QUOTES = Pattern.compile("^$|[\",;\t\r\n]");

    enum Format {
        TABLE,
        CSV,
        JSON
    }

    private final QueryResult result;
    private final RowSpool spool;
    private final PrintWriter out;
    private final ArrayNode header;

    ResultPrinter(QueryResult result, RowSpool spool, PrintWriter out) {
        this.result = result;
        this.spool = spool;
        this.out = out;
        this.header = Json.array(result.summary().columns().stream()
                .map(ResultSummary.Column::name)
                .toList());
    }

    void print(Format format) {
        switch (format) {
            case TABLE -> printTable();
            case CSV -> printAll(headerAndRows().map(ResultPrinter::csvLine), "", LINES_PER_OUTPUT_CHECK);
            case JSON -> printJson();
        }
    }

    private void printJson() {
        out.print("{\"columns\":" + result.columnsJson() + ",\"rows\":[");
        printAll(batches(), ",", 1);
        String summary = result.summaryJson(result.summary().totalRows(), false, List.of())
                .toString();
        out.print("]," + summary.substring("{".length()) + "\n");
    }

    private void printTable() {
        int[] widths = new int[header.size()];
        headerAndRows()
                .forEach(row -> Arrays.setAll(
                        widths,
                        i -> Math.max(
                                widths[i],
                                Math.min(
                                        MAX_COLUMN_WIDTH,
                                        displayText(row.get(i)).length()))));
        out.print(tableLine(header, widths));
        out.print(Arrays.stream(widths).mapToObj("-"::repeat).collect(joining("  ", "", "\n")));
        printAll(rows().map(row -> tableLine(row, widths)), "", LINES_PER_OUTPUT_CHECK);
        long total = result.summary().totalRows();
        out.print("(" + total + (total == 1 ? " row)\n" : " rows)\n"));
    }

    private Stream<JsonNode> headerAndRows() {
        return Stream.concat(Stream.of(header), rows());
    }

    private Stream<JsonNode> rows() {
        return batches().flatMap(batch -> parse("[" + batch + "]").valueStream());
    }

    private Stream<String> batches() {
        return IntStream.iterate(0, index -> index + 1).mapToObj(this::batch).takeWhile(batch -> !batch.isEmpty());
    }

    private String batch(int index) {
        try {
            return new String(spool.batch(index), UTF_8);
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }

    private static JsonNode parse(String json) {
        try {
            return Json.parse(json);
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }

    private void printAll(Stream<String> pieces, String separator, int piecesPerCheck) {
        Iterator<String> remaining = pieces.iterator();
        // Printing stops when the reader, such as head, closes the pipe. checkError flushes, so it is not called for
        // every piece.
        for (long printed = 0; remaining.hasNext() && (printed % piecesPerCheck != 0 || !out.checkError()); printed++) {
            out.print((printed == 0 ? "" : separator) + remaining.next());
        }
    }

    private static String tableLine(JsonNode row, int[] widths) {
        StringJoiner line = new StringJoiner("  ");
        for (int i = 0; i < widths.length; i++) {
            String text = displayText(row.get(i));
            String padding = " ".repeat(Math.max(0, widths[i] - text.length()));
            line.add(row.get(i).isNumber() ? padding + text : text + padding);
        }
        return line.toString().stripTrailing() + "\n";
    }

    private static String displayText(JsonNode cell) {
        return cell.isNull()
                ? "NULL"
                : CONTROL.matcher(plainText(cell))
                        .replaceAll(found ->
                                "\\\\x%02x".formatted((int) found.group().charAt(0)));
    }

    private static String csvLine(JsonNode row) {
        return row.valueStream().map(ResultPrinter::csvCell).collect(joining(",", "", "\n"));
    }

    /** Formats a CSV cell. NULL becomes an empty cell, and the empty string becomes a pair of quotes. */
    private static String csvCell(JsonNode cell) {
        if (cell.isNull()) {
            return "";
        }
        String safe = SpreadsheetText.escape(plainText(cell));
        return NEEDS_QUOTES.matcher(safe).find() ? '"' + safe.replace("\"", "\"\"") + '"' : safe;
    }

    private static String plainText(JsonNode cell) {
        if (cell.isFloatingPointNumber() && Math.abs(cell.decimalValue().scale()) <= MAX_PLAIN_SCALE) {
            return cell.decimalValue().toPlainString();
        }
        return cell.isTextual() ? cell.textValue() : cell.toString();
    }
}
