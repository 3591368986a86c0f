package io.hdmcp.local.files;

import static java.util.stream.Collectors.joining;

import io.hdmcp.schema.Names;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.regex.Pattern;

/** One JSON object a line, whose nested keys become columns: Suricata, Zeek, goflow2, pmacct. */
record JsonLines(ReadOptions options) implements Format {
    static final String NAME = "JSON lines";
    private static final Pattern PLAIN_KEY = Pattern.compile("/[\\w.@-]+");
    private static final byte[] HASH = {'#'};
    private static final byte[] SLASHES = {'/', '/'};

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public boolean isRecord(Lines line) {
        return !line.containsOnly(" \t") && !line.startsWith(HASH) && !line.startsWith(SLASHES);
    }

    @Override
    public boolean looksComplete(String line) {
        return JsonKeys.isCompleteObject(line);
    }

    @Override
    public boolean mayCompleteLineGrow() {
        return false;
    }

    /** Each value is taken as text. DuckDB's own typing would round a large integer in a column that has a decimal. */
    @Override
    public Piece chunk(Path records, long rows, LongFunction<String> locationOfRow) throws IOException {
        List<JsonKeys.Column> columns = JsonKeys.scan(records, locationOfRow);
        String file = Scratch.pathLiteral(records) + ", compression = 'uncompressed', hive_partitioning = false";
        List<Cell> sources = new ArrayList<>();
        return new Piece(
                !columns.isEmpty() && columns.stream().allMatch(JsonLines::isFlat)
                        ? flat(file, columns, sources)
                        : nested(file, columns, sources),
                sources,
                rows,
                locationOfRow,
                false);
    }

    private static boolean isFlat(JsonKeys.Column column) {
        JsonKeys.Key key = column.keys.get(0);
        return column.keys.size() == 1
                && !key.hadObject
                && PLAIN_KEY.matcher(key.pointer).matches();
    }

    /** Adds the {@code sources}, and gives what they are read from. This way takes DuckDB two fifths less time. */
    private String flat(String file, List<JsonKeys.Column> columns, List<Cell> sources) {
        for (JsonKeys.Column column : columns) {
            sources.add(source(column, Names.quoted(column.keys.get(0).pointer.substring(1))));
        }
        return "read_ndjson(%s, records = true, columns = {%s})"
                .formatted(
                        file,
                        sources.stream()
                                .map(source -> source.textSql() + ": 'VARCHAR'")
                                .collect(joining(", ")));
    }

    private String nested(String file, List<JsonKeys.Column> columns, List<Cell> sources) {
        List<String> pointers = new ArrayList<>();
        for (JsonKeys.Column column : columns) {
            List<String> values = new ArrayList<>();
            for (JsonKeys.Key key : column.keys) {
                String pointer = Scratch.literal(key.pointer);
                pointers.add(pointer);
                String value = "found[" + pointers.size() + "]";
                values.add(
                        key.hadObject
                                ? "CASE WHEN json_type(json, %s) <> 'OBJECT' THEN %s END".formatted(pointer, value)
                                : value);
            }
            sources.add(source(column, "coalesce(" + String.join(", ", values) + ")"));
        }
        return "(SELECT json, json_extract_string(json, [%s]) AS found FROM read_ndjson_objects(%s))"
                .formatted(String.join(", ", pointers), file);
    }

    private Cell source(JsonKeys.Column column, String text) {
        return column.hadNumberOrBoolean
                ? new Cell(column.name, text, Kind.candidatesForText(options.withoutDecimalMark(), false))
                : Cell.ofStrings(column.name, text, options);
    }
}
