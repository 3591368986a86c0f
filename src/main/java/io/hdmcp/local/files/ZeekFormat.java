package io.hdmcp.local.files;

import io.hdmcp.failure.Failure;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Zeek's tab-separated logs, whose '#' lines give the columns and their types. */
final class ZeekFormat {
    private static final String SEPARATOR = "#separator ";
    private static final Map<String, Kind> KINDS = Map.of(
            "time", Kind.UNIX_SECONDS,
            "addr", Kind.ADDRESS,
            "count", Kind.INTEGER,
            "int", Kind.INTEGER,
            "port", Kind.INTEGER,
            "double", Kind.DECIMAL,
            "interval", Kind.DECIMAL,
            "bool", Kind.ZEEK_BOOLEAN);

    private final Scratch scratch;
    private final DataFile file;
    private final String separator;

    ZeekFormat(Scratch scratch, DataFile file, String firstLine) {
        this.scratch = scratch;
        this.file = file;
        this.separator = Pattern.compile("\\\\x(\\p{XDigit}{2})")
                .matcher(firstLine.substring(SEPARATOR.length()))
                .replaceAll(
                        escape -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(escape.group(1), 16))));
    }

    static boolean beginsWith(String firstLine) {
        return firstLine.startsWith(SEPARATOR);
    }

    RawTable load() throws SQLException {
        // By lines, since DuckDB's comment option would also cut a row at a '#' in a URL.
        scratch.execute("CREATE TABLE lines AS SELECT c0 AS line, string_split(c0, %s) AS cells FROM %s WHERE c0 <> ''"
                .formatted(Scratch.literal(separator), Scratch.readLines(file.path())));
        List<String> names = directive("fields").orElseThrow(() -> file.problem("it has no #fields line."));
        List<String> types = directive("types").orElse(List.of());
        String unset = Scratch.literal(
                directive("unset_field").map(values -> values.get(0)).orElse("-"));
        String empty = Scratch.literal(
                directive("empty_field").map(values -> values.get(0)).orElse("(empty)"));
        String records = "FROM lines WHERE NOT starts_with(line, '#')";
        Optional<String> ragged = scratch.firstValue("SELECT line " + records + " AND len(cells) <> " + names.size());
        if (ragged.isPresent()) {
            throw file.problem("the line " + Failure.quote(ragged.get()) + " does not have the " + names.size()
                    + " values that #fields names.");
        }
        scratch.execute("CREATE TABLE raw AS SELECT %s %s"
                .formatted(
                        RawTable.each(
                                names.size(),
                                i ->
                                        "CASE cells[%1$d] WHEN %2$s THEN NULL WHEN %3$s THEN '' ELSE cells[%1$d] END AS %4$s"
                                                .formatted(i + 1, unset, empty, RawTable.column(i))),
                        records));
        scratch.execute("DROP TABLE lines");
        Map<Integer, Kind> declared = new HashMap<>();
        for (int i = 0; i < types.size(); i++) {
            declared.put(i, KINDS.getOrDefault(types.get(i), Kind.TEXT));
        }
        return new RawTable(names, declared);
    }

    /** Logs joined end to end repeat their header, which is fine while it stays the same. */
    private Optional<List<String>> directive(String name) throws SQLException {
        List<String> lines =
                scratch.values("SELECT DISTINCT line FROM lines WHERE len(cells) > 1 AND cells[1] = '#" + name + "'");
        if (lines.size() > 1) {
            throw file.problem("its #" + name + " line changes partway. Serve each part as a file of its own.");
        }
        return lines.stream()
                .findFirst()
                .map(line -> Arrays.stream(line.split(Pattern.quote(separator), -1))
                        .skip(1)
                        .toList());
    }
}
