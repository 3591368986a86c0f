package io.hdmcp.connector.files.format;

import static java.util.stream.Collectors.joining;

import io.hdmcp.connector.files.column.ColumnSource;
import io.hdmcp.connector.files.column.FileChunk;
import io.hdmcp.connector.files.column.InferredType;
import io.hdmcp.connector.files.column.ReadOptions;
import io.hdmcp.model.SqlNames;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.regex.Pattern;

/** One JSON object a line, whose nested keys become columns: Suricata, Zeek, goflow2, pmacct. */
public record JsonLinesFormat(ReadOptions options) implements TextFormat {
    public static final String NAME = "JSON lines";
    private static final Pattern PLAIN_KEY = Pattern.compile("/[\\w.@-]+");
    private static final byte[] HASH = {'#'};
    private static final byte[] SLASHES = {'/', '/'};

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public boolean isRecord(LineReader line) {
        return !line.containsOnly(" \t") && !line.startsWith(HASH) && !line.startsWith(SLASHES);
    }

    @Override
    public boolean looksComplete(String line) {
        return JsonKeyScanner.isCompleteObject(line);
    }

    @Override
    public boolean mayCompleteLineGrow() {
        return false;
    }

    /** Each value is taken as text. DuckDB's own typing would round a large integer in a column that has a decimal. */
    @Override
    public FileChunk chunk(Path records, long rows, LongFunction<String> locationOfRow) throws IOException {
        List<JsonKeyScanner.Column> columns = JsonKeyScanner.scan(records, locationOfRow);
        String file = ImportSql.pathLiteral(records) + ", compression = 'uncompressed', hive_partitioning = false";
        List<ColumnSource> sources = new ArrayList<>();
        return new FileChunk(
                !columns.isEmpty() && columns.stream().allMatch(JsonLinesFormat::isFlat)
                        ? flat(file, columns, sources)
                        : nested(file, columns, sources),
                sources,
                rows,
                locationOfRow,
                false);
    }

    private static boolean isFlat(JsonKeyScanner.Column column) {
        JsonKeyScanner.Key key = column.keys.get(0);
        return column.keys.size() == 1
                && !key.hadObject
                && PLAIN_KEY.matcher(key.pointer).matches();
    }

    /** Adds the {@code sources}, and gives what they are read from. This way takes DuckDB two fifths less time. */
    private String flat(String file, List<JsonKeyScanner.Column> columns, List<ColumnSource> sources) {
        for (JsonKeyScanner.Column column : columns) {
            sources.add(
                    source(column, SqlNames.quoted(column.keys.get(0).pointer.substring(1))));
        }
        return "read_ndjson(%s, records = true, columns = {%s})"
                .formatted(
                        file,
                        sources.stream()
                                .map(source -> source.textSql() + ": 'VARCHAR'")
                                .collect(joining(", ")));
    }

    private String nested(String file, List<JsonKeyScanner.Column> columns, List<ColumnSource> sources) {
        List<String> pointers = new ArrayList<>();
        for (JsonKeyScanner.Column column : columns) {
            List<String> values = new ArrayList<>();
            for (JsonKeyScanner.Key key : column.keys) {
                String pointer = SqlNames.literal(key.pointer);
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

    private ColumnSource source(JsonKeyScanner.Column column, String text) {
        return column.hadNumberOrBoolean
                ? new ColumnSource(
                        column.name, text, InferredType.candidatesForText(options.withoutDecimalMark(), false))
                : ColumnSource.ofStrings(column.name, text, options);
    }
}
