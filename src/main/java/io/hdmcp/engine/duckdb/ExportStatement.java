package io.hdmcp.engine.duckdb;

import static java.util.stream.Collectors.joining;

import io.hdmcp.engine.result.ExportFile;
import io.hdmcp.engine.result.ResultSummary;
import io.hdmcp.model.SpreadsheetText;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.SqlType;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Builds the COPY statement that writes a result to a file, with each column in a form that other tools can read. */
final class ExportStatement {
    private static final String TIMESTAMPTZ = "TIMESTAMP WITH TIME ZONE";
    private static final Pattern NESTED_TYPE = Pattern.compile("(?s)(STRUCT|MAP|UNION|TUPLE)\\(.*|.*]|VARIANT|JSON");
    private static final Pattern TEXT_TYPE = Pattern.compile("(?s)VARCHAR|ENUM.*|BLOB");
    private static final Map<String, String> UTC_TYPES = Map.of(
            "TIMESTAMP", "TIMESTAMPTZ",
            "TIMESTAMP_S", "TIMESTAMPTZ",
            "TIMESTAMP_MS", "TIMESTAMPTZ",
            "TIMESTAMP_NS", "TIMESTAMPTZ_NS");

    /** Without these casts, DuckDB would write 128-bit integers as doubles, and truncate intervals to milliseconds. */
    private static final Map<String, String> EXACT_PARQUET_TYPES =
            Map.of("HUGEINT", "DECIMAL(38, 0)", "UHUGEINT", "VARCHAR", "INTERVAL", "VARCHAR");

    /**
     * Matches NaN and Infinity in JSON text. It also matches whole strings, so that those words inside one are skipped.
     */
    private static final String STRING_OR_NON_FINITE = "\"((?:[^\"\\\\]|\\\\.)*)\"|(NaN|-?Infinity)";

    /** To keep the order of more rows than this, DuckDB would either hold many of them in memory or use one core. */
    private static final long MAX_ROWS_IN_STORED_ORDER = 1_000_000;

    private static final Pattern ORDER_KEYWORD = Pattern.compile("(?i)\\border\\b");

    private ExportStatement() {}

    /**
     * @param localTimeColumns the positions of the time columns that are written without a time zone
     * @param tableRows how many rows the tables of the fetch have
     */
    static String of(
            String sql,
            List<ResultSummary.Column> columns,
            Set<Integer> localTimeColumns,
            long tableRows,
            ExportFile file) {
        StringJoiner values = new StringJoiner(", ");
        for (int i = 0; i < columns.size(); i++) {
            String name = columns.get(i).name();
            values.add(valueOf("c" + i, columns.get(i).type(), localTimeColumns.contains(i), file.format()) + " AS "
                    + SqlNames.quoted(file.format() == ExportFile.Format.CSV ? SpreadsheetText.escape(name) : name));
        }
        String aliases =
                IntStream.range(0, columns.size()).mapToObj(i -> "c" + i).collect(joining(", "));
        boolean keepsOrder = tableRows <= MAX_ROWS_IN_STORED_ORDER
                || ORDER_KEYWORD.matcher(sql).find();
        // The caller's SQL is passed as a string constant, so it cannot alter the COPY around it.
        return "COPY (SELECT %s FROM query(%s) result(%s)) TO %s (FORMAT %s, PRESERVE_ORDER %s, USE_TMP_FILE false)"
                .formatted(
                        values,
                        SqlNames.literal(sql),
                        aliases,
                        SqlNames.literal(file.path()),
                        file.format() == ExportFile.Format.JSONL
                                ? "json"
                                : file.format().label(),
                        keepsOrder);
    }

    private static String valueOf(String column, String type, boolean isLocalTime, ExportFile.Format format) {
        String value = type.contains(SqlType.ADDRESS.name())
                ? withTypes(column, Map.of(SqlType.ADDRESS_STORAGE_TYPE, "VARCHAR"))
                : column;
        boolean isNested = NESTED_TYPE.matcher(type).matches();
        if (isNested && !isLocalTime) {
            value = withTypes(value, UTC_TYPES);
        }
        boolean isTime = type.startsWith("TIMESTAMP") && !isNested;
        return switch (format) {
            case PARQUET ->
                UTC_TYPES.containsKey(type) && !isLocalTime
                        ? utcTime(value, type)
                        : withTypes(value, EXACT_PARQUET_TYPES);
            case JSONL -> isTime ? isoTime(value, type, isLocalTime) : jsonValue(value, type, isNested);
            case CSV -> isTime ? isoTime(value, type, isLocalTime) : csvValue(value, type, isNested);
        };
    }

    private static String jsonValue(String value, String type, boolean isNested) {
        if (isNested) {
            return strictJson(value, type);
        }
        return mayHoldFloats(type)
                ? "if(isfinite(%1$s), to_json(%1$s), %2$s)".formatted(value, strictJson(value, type))
                : value;
    }

    private static String csvValue(String value, String type, boolean isNested) {
        if (isNested) {
            return SpreadsheetText.escapeSql(strictJson(value, type) + "::VARCHAR");
        }
        return TEXT_TYPE.matcher(type).matches() ? SpreadsheetText.escapeSql(value + "::VARCHAR") : value;
    }

    /** {@code types} maps each type to its replacement, which also applies inside lists and structs. */
    private static String withTypes(String value, Map<String, String> types) {
        String converted = value;
        for (Map.Entry<String, String> type : types.entrySet()) {
            converted = "replace_type(%s, NULL::%s, NULL::%s)".formatted(converted, type.getKey(), type.getValue());
        }
        return converted;
    }

    /** Avoids a plain cast to TIMESTAMPTZ, which uses ICU's calendar and would nearly double the time of an export. */
    private static String utcTime(String value, String type) {
        return type.equals("TIMESTAMP_NS")
                ? value + "::TIMESTAMPTZ_NS"
                : "if(isfinite(%1$s::TIMESTAMP), make_timestamptz(epoch_us(%1$s::TIMESTAMP)), %1$s::TIMESTAMPTZ)"
                        .formatted(value);
    }

    private static String isoTime(String value, String type, boolean isLocalTime) {
        String withoutZone = switch (type) {
            case TIMESTAMPTZ -> "make_timestamp(epoch_us(" + value + "))";
            case "TIMESTAMPTZ_NS" -> value + "::TIMESTAMP_NS";
            default -> value;
        };
        return "if(isfinite(%s), replace(%s::VARCHAR, ' ', 'T') || '%s', %1$s::VARCHAR)"
                .formatted(value, withoutZone, isLocalTime ? "" : "Z");
    }

    private static boolean mayHoldFloats(String type) {
        return Stream.of("DOUBLE", "FLOAT", "VARIANT", "JSON").anyMatch(type::contains);
    }

    /**
     * DuckDB writes NaN and Infinity unquoted, which JSON parsers reject. This quotes them, as in ordinary query
     * results.
     */
    private static String strictJson(String value, String type) {
        return mayHoldFloats(type)
                ? "regexp_replace(to_json(%s)::VARCHAR, '%s', '\"\\1\\2\"', 'g')::JSON"
                        .formatted(value, STRING_OR_NON_FINITE)
                : "to_json(" + value + ")";
    }
}
