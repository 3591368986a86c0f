package io.hdmcp.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hdmcp.engine.Result;
import io.hdmcp.json.Json;
import io.hdmcp.query.Answer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Prints every row of an answer. Records' text stays text: no escape reaches a terminal, and no formula a spreadsheet. */
final class ResultPrinter {
    /** Longer cells are printed whole, but do not widen their column. */
    private static final int MAX_COLUMN_WIDTH = 60;
    /** Beyond so many zeros, a number keeps its exponent. */
    private static final int MAX_PLAIN_SCALE = 24;

    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");
    private static final Pattern FORMULA = Pattern.compile("[\t\r]|\\s*[-=+@].", Pattern.DOTALL);
    /** Where the list separator is a semicolon, a spreadsheet starts a cell after one, whatever the quotes. */
    private static final Pattern INNER_FORMULA = Pattern.compile("[;\\n](?=[\\s\"]{0,99}[-=+@])");

    private static final Pattern NUMBER = Pattern.compile("-(\\d+(\\.\\d+)?(E[-+]?\\d+)?|Infinity)");
    private static final Pattern NEEDS_QUOTES = Pattern.compile("^$|[\",;\t\r\n]");

    enum Format {
        TABLE,
        CSV,
        JSON
    }

    private final Answer answer;
    private final RowSpool spool;
    private final PrintWriter out;
    private final ArrayNode header;

    ResultPrinter(Answer answer, RowSpool spool, PrintWriter out) {
        this.answer = answer;
        this.spool = spool;
        this.out = out;
        this.header = Json.array(
                answer.result().columns().stream().map(Result.Column::name).toList());
    }

    void print(Format format) throws IOException {
        switch (format) {
            case TABLE -> printTable();
            case CSV -> printAll(headerAndRows().map(ResultPrinter::csvLine), "");
            case JSON -> printJson();
        }
    }

    private void printJson() throws IOException {
        out.print("{\"columns\":" + answer.columnsJson() + ",\"rows\":[");
        printAll(spool.rows(), ",");
        String summary = answer.summaryJson(answer.result().totalRows(), false, List.of())
                .toString();
        out.print("]," + summary.substring("{".length()) + "\n");
    }

    private void printTable() throws IOException {
        int[] widths = new int[header.size()];
        headerAndRows()
                .forEach(row -> Arrays.setAll(
                        widths,
                        i -> Math.max(
                                widths[i],
                                Math.min(MAX_COLUMN_WIDTH, shown(row.get(i)).length()))));
        out.print(tableLine(header, widths));
        out.print(Arrays.stream(widths).mapToObj("-"::repeat).collect(joining("  ", "", "\n")));
        printAll(spool.rows().map(row -> tableLine(parse(row), widths)), "");
        long total = answer.result().totalRows();
        out.print("(" + total + (total == 1 ? " row)\n" : " rows)\n"));
    }

    private Stream<JsonNode> headerAndRows() throws IOException {
        return Stream.concat(Stream.of(header), spool.rows().map(ResultPrinter::parse));
    }

    private static JsonNode parse(String row) {
        try {
            return Json.parse(row);
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }

    private void printAll(Stream<String> pieces, String separator) {
        Iterator<String> remaining = pieces.iterator();
        // Stops once the reader, such as head, has gone. The check flushes, so it is made only now and then.
        for (long printed = 0; remaining.hasNext() && (printed % 1024 != 0 || !out.checkError()); printed++) {
            out.print((printed == 0 ? "" : separator) + remaining.next());
        }
    }

    private static String tableLine(JsonNode row, int[] widths) {
        StringJoiner line = new StringJoiner("  ");
        for (int i = 0; i < widths.length; i++) {
            String text = shown(row.get(i));
            String padding = " ".repeat(Math.max(0, widths[i] - text.length()));
            line.add(row.get(i).isNumber() ? padding + text : text + padding);
        }
        return line.toString().stripTrailing() + "\n";
    }

    private static String shown(JsonNode cell) {
        return cell.isNull()
                ? "NULL"
                : CONTROL.matcher(plain(cell))
                        .replaceAll(found ->
                                "\\\\x%02x".formatted((int) found.group().charAt(0)));
    }

    private static String csvLine(JsonNode row) {
        return row.valueStream().map(ResultPrinter::csvCell).collect(joining(",", "", "\n"));
    }

    /** NULL is an empty cell, and the empty string a quoted one. */
    private static String csvCell(JsonNode cell) {
        if (cell.isNull()) {
            return "";
        }
        String text = plain(cell);
        String safe = FORMULA.matcher(text).lookingAt() && !NUMBER.matcher(text).matches() ? "'" + text : text;
        safe = INNER_FORMULA.matcher(safe).replaceAll("$0'");
        return NEEDS_QUOTES.matcher(safe).find() ? '"' + safe.replace("\"", "\"\"") + '"' : safe;
    }

    private static String plain(JsonNode cell) {
        if (cell.isFloatingPointNumber() && Math.abs(cell.decimalValue().scale()) <= MAX_PLAIN_SCALE) {
            return cell.decimalValue().toPlainString();
        }
        return cell.isTextual() ? cell.textValue() : cell.toString();
    }
}
