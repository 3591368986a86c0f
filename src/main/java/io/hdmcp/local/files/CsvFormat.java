package io.hdmcp.local.files;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.hdmcp.failure.Failure;
import io.hdmcp.schema.Address;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Delimited text whose first line names the columns. */
final class CsvFormat {
    private static final List<String> DELIMITERS = List.of(",", "\t", ";", "|");

    private CsvFormat() {}

    static RawTable load(Scratch scratch, DataFile file, String headerLine) throws SQLException {
        String unquoted = headerLine.replaceAll("\"[^\"]*\"", "");
        Function<String, Integer> cells = delimiter -> unquoted.split(Pattern.quote(delimiter), -1).length;
        String delimiter = Collections.max(DELIMITERS, Comparator.comparing(cells));
        int columns = cells.apply(delimiter);
        // Spaces that the header has around its delimiters are layout, and no part of any value.
        boolean padded = unquoted.contains(delimiter + " ") || unquoted.contains(" " + delimiter);
        // Rows of nothing but delimiters are blank rows, as a spreadsheet saves them.
        scratch.execute("CREATE TABLE raw AS SELECT %s FROM %s WHERE trim(concat(%s)) <> ''"
                .formatted(
                        RawTable.each(
                                columns,
                                i -> "CASE WHEN trim(%1$s) NOT IN ('', '-') THEN %2$s(%1$s) END AS %1$s"
                                        .formatted(RawTable.column(i), padded ? "trim" : "")),
                        Scratch.readCsv(file.path(), delimiter, "\"", columns),
                        RawTable.each(columns, RawTable::column)));
        List<String> names = scratch.firstRow("FROM raw WHERE rowid = 0").stream()
                .map(name -> requireNonNullElse(name, ""))
                .toList();
        scratch.execute("DELETE FROM raw WHERE rowid = 0");
        checkHeader(file, names, headerLine);
        checkRepeats(scratch, file, names);
        return new RawTable(names, Map.of());
    }

    private static void checkHeader(DataFile file, List<String> names, String headerLine) {
        long unnamed = names.stream().filter(String::isEmpty).count();
        boolean holdsValues = names.stream()
                .anyMatch(name -> name.strip().matches("[-+]?\\d[\\d.:/TZ +-]*")
                        || Address.parse(name).isPresent());
        boolean isOtherFormat =
                headerLine.startsWith("{") || (names.size() == 1 && names.get(0).split(" ", -1).length > 3);
        if (names.isEmpty() || holdsValues || isOtherFormat || (unnamed > 1 && unnamed * 2 > names.size())) {
            throw file.problem(
                    "its first line, " + Failure.quote(headerLine) + ", is not a header. It must name the columns,"
                            + " separated by commas, tabs, semicolons or bars, or start a Zeek log.");
        }
    }

    /** A header among the rows, as in joined files, would count as a record and turn every column into text. */
    private static void checkRepeats(Scratch scratch, DataFile file, List<String> names) throws SQLException {
        String header = names.stream().map(Scratch::literal).collect(joining(", "));
        String row = RawTable.each(names.size(), i -> "coalesce(" + RawTable.column(i) + ", '')");
        if (scratch.firstValue("SELECT rowid FROM raw WHERE [" + row + "] = [" + header + "]")
                .isPresent()) {
            throw file.problem("its header appears again among the rows. Remove the repeats.");
        }
    }
}
