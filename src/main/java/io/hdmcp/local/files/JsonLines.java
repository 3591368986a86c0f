package io.hdmcp.local.files;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/** One JSON object a line, whose nested keys become columns: Suricata, Zeek, goflow2, pmacct. */
record JsonLines(ReadOptions options) implements Format {
    static final String NAME = "JSON lines";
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
        List<Kind> kinds = Kind.forText(options.withoutDecimalMark(), false);
        List<String> pointers = new ArrayList<>();
        List<Cell> cells = new ArrayList<>();
        for (JsonKeys.Column column : JsonKeys.in(records, places)) {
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
            cells.add(new Cell(
                    column.name,
                    "coalesce(" + String.join(", ", values) + ")",
                    column.wasBare ? kinds : Kind.forStrings(options),
                    null,
                    !column.wasBare));
        }
        String from =
                "(SELECT json, json_extract_string(json, [%s]) AS found FROM read_ndjson_objects(%s, compression = 'uncompressed', hive_partitioning = false))"
                        .formatted(String.join(", ", pointers), Scratch.exactPath(records));
        return new Piece(from, cells, rows, places, false);
    }
}
