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
        return !line.holdsOnly(" \t") && !line.startsWith(HASH) && !line.startsWith(SLASHES);
    }

    @Override
    public boolean looksWhole(String line) {
        return JsonKeys.isWhole(line);
    }

    @Override
    public boolean isOpenEnded() {
        return false;
    }

    /** Each value is taken as text. DuckDB's own typing would round a large integer in a column that has a decimal. */
    @Override
    public Piece piece(Path records, long rows, LongFunction<String> places) throws IOException {
        List<JsonKeys.Column> columns = JsonKeys.in(records, places);
        String file = Scratch.exactPath(records) + ", compression = 'uncompressed', hive_partitioning = false";
        List<Cell> cells = new ArrayList<>();
        return new Piece(
                !columns.isEmpty() && columns.stream().allMatch(JsonLines::isFlat)
                        ? flat(file, columns, cells)
                        : nested(file, columns, cells),
                cells,
                rows,
                places,
                false);
    }

    private static boolean isFlat(JsonKeys.Column column) {
        JsonKeys.Key key = column.keys.get(0);
        return column.keys.size() == 1
                && !key.wasObject
                && PLAIN_KEY.matcher(key.pointer).matches();
    }

    /** Adds the {@code cells}, and gives what they are read from. This way takes DuckDB two fifths less time. */
    private String flat(String file, List<JsonKeys.Column> columns, List<Cell> cells) {
        for (JsonKeys.Column column : columns) {
            cells.add(cell(column, Names.quoted(column.keys.get(0).pointer.substring(1))));
        }
        return "read_ndjson(%s, records = true, columns = {%s})"
                .formatted(
                        file,
                        cells.stream().map(cell -> cell.text() + ": 'VARCHAR'").collect(joining(", ")));
    }

    private String nested(String file, List<JsonKeys.Column> columns, List<Cell> cells) {
        List<String> pointers = new ArrayList<>();
        for (JsonKeys.Column column : columns) {
            List<String> values = new ArrayList<>();
            for (JsonKeys.Key key : column.keys) {
                String pointer = Scratch.literal(key.pointer);
                pointers.add(pointer);
                String value = "found[" + pointers.size() + "]";
                values.add(
                        key.wasObject
                                ? "CASE WHEN json_type(json, %s) <> 'OBJECT' THEN %s END".formatted(pointer, value)
                                : value);
            }
            cells.add(cell(column, "coalesce(" + String.join(", ", values) + ")"));
        }
        return "(SELECT json, json_extract_string(json, [%s]) AS found FROM read_ndjson_objects(%s))"
                .formatted(String.join(", ", pointers), file);
    }

    private Cell cell(JsonKeys.Column column, String text) {
        return column.wasBare
                ? new Cell(column.name, text, Kind.forText(options.withoutDecimalMark(), false))
                : Cell.ofStrings(column.name, text, options);
    }
}
