package io.hdmcp.connector.files.format;

import static java.util.stream.Collectors.joining;

import io.hdmcp.connector.files.column.ColumnSource;
import io.hdmcp.connector.files.column.FileChunk;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.connector.files.column.ReadOptions;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.error.SetupException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Zeek's tab-separated logs, whose '#' lines give the columns and their types. */
record ZeekFormat(String separator, List<String> fields, List<String> types, List<String> nullMarkers)
        implements TextFormat {
    private static final String SEPARATOR = "#separator ";
    private static final byte[] DIRECTIVE = {'#'};

    static boolean isZeekHeader(String firstLine) {
        return firstLine.startsWith(SEPARATOR) || firstLine.startsWith("#fields\t");
    }

    /** Nothing while its header is being written. */
    static Optional<TextFormat> of(List<Line> head) {
        String first = head.get(0).text();
        String separator = !first.startsWith(SEPARATOR)
                ? "\t"
                : Pattern.compile("\\\\x(\\p{XDigit}{2})")
                        .matcher(first.substring(SEPARATOR.length()))
                        .replaceAll(escape ->
                                Matcher.quoteReplacement(Character.toString(Integer.parseInt(escape.group(1), 16))));
        Function<String, List<String>> directive = name -> head.stream()
                .map(line -> split(line.text(), separator))
                .filter(sources -> sources.get(0).equals(name))
                .flatMap(sources -> Stream.of(sources.subList(1, sources.size())))
                .findFirst()
                .orElse(List.of());
        List<String> fields = directive.apply("#fields");
        if (fields.isEmpty() && head.stream().allMatch(line -> line.text().startsWith("#"))) {
            return Optional.empty();
        }
        return Optional.of(new ZeekFormat(
                separator,
                fields,
                directive.apply("#types"),
                Stream.of(List.of("(empty)"), directive.apply("#unset_field"), directive.apply("#empty_field"))
                        .flatMap(List::stream)
                        .toList()));
    }

    private static List<String> split(String line, String separator) {
        return List.of(line.split(Pattern.quote(separator), -1));
    }

    @Override
    public String name() {
        return "a Zeek log";
    }

    /** Logs joined end to end repeat their header, which is fine while it stays the same. */
    @Override
    public boolean isRecord(LineReader line) {
        if (fields.isEmpty()) {
            throw new SetupException(line.location() + ": this Zeek log has no #fields line above its records.");
        }
        if (!line.startsWith(DIRECTIVE)) {
            return !line.containsOnly(" \t");
        }
        List<String> sources = split(line.text(), separator);
        if (sources.get(0).equals("#fields")
                && line.hasLineBreak()
                && !sources.subList(1, sources.size()).equals(fields)) {
            throw new SetupException(line.location()
                    + ": the #fields change here. Put each part in a file of its own, and serve their folder.");
        }
        return false;
    }

    @Override
    public boolean looksComplete(String line) {
        return split(line, separator).size() == fields.size();
    }

    @Override
    public FileChunk chunk(Path records, long rows, LongFunction<String> locationOfRow) {
        String unset = nullMarkers.stream().map(SqlNames::literal).collect(joining(", "));
        List<ColumnSource> sources = IntStream.range(0, fields.size())
                .mapToObj(i -> new ColumnSource(
                        SqlNames.identifier(fields.get(i)),
                        "CASE WHEN c%1$d NOT IN (%2$s) THEN c%1$d END".formatted(i, unset),
                        candidateTypes(i < types.size() ? types.get(i) : "")))
                .toList();
        return new FileChunk(
                ImportSql.readCsvSql(records, separator, "", fields.size()), sources, rows, locationOfRow, false);
    }

    private static List<InferredType> candidateTypes(String type) {
        return switch (type) {
            case "time" -> List.of(InferredType.UNIX_SECONDS, InferredType.TIME, InferredType.TEXT);
            case "addr" -> List.of(InferredType.ADDRESS, InferredType.TEXT);
            case "count", "int", "port" -> InferredType.INTEGERS;
            case "double", "interval" -> InferredType.DECIMALS;
            case "bool" -> List.of(InferredType.ZEEK_BOOLEAN, InferredType.TEXT);
            case "" -> InferredType.candidatesForText(ReadOptions.DEFAULTS, false);
            default -> List.of(InferredType.TEXT);
        };
    }
}
