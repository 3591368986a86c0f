package io.hdmcp.sql.parse;

import static io.hdmcp.model.error.ErrorCode.INVALID_SQL;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.Field;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;
import java.util.List;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Translates DuckDB's errors for the caller, who knows neither the rewritten SQL nor that addresses are stored as
 * UUIDs.
 */
public final class SqlErrors {
    static final String ADDRESS_ADVICE =
            "Addresses work as in addr = '10.0.0.1', addr <<= '10.0.0.0/8' and ip_prefix(addr, 24);"
                    + " addr::VARCHAR is text, and ip_number(addr) a number.";

    private static final int MAX_MESSAGE_CHARACTERS = 1000;
    private static final String COLUMNS_OF = "The columns of ";
    private static final int MAX_LISTED_COLUMNS = 200;
    private static final Pattern UUID_TYPE = Pattern.compile("\\b" + SqlType.ADDRESS_STORAGE_TYPE + "\\b");

    /**
     * The parts of an error to remove: the echo of the SQL that ran, lists of overloads, and advice to change settings
     * that are locked.
     */
    private static final Pattern NOISE = Pattern.compile(
            "(?s)\\s*(\nLINE \\d+:|Candidate (functions|macros):|,? or SET |Use \"SET |Please try installing|Stack Trace:).*");

    /** Matches DuckDB's report of a failure in one of hd-mcp's own casts or functions. */
    private static final Pattern OUR_ERROR =
            Pattern.compile("[\\w ]+ Error: (INVALID_SQL|TOO_LARGE|INTERNAL): (.*?\\.)( when casting.*)?(?m:$)");

    private static final Pattern UNKNOWN_COLUMN =
            Pattern.compile("(?i)column.*(not found|does not exist)|does not have a column|No matching columns");

    /** DuckDB reads a log's field such as id.orig_h as a column of the table id. */
    private static final Pattern UNKNOWN_QUALIFIER = Pattern.compile("Referenced table \"([\\w.]+)\" not found");

    private SqlErrors() {}

    /** Translates an error that occurred while the statement was running. */
    public static Failure of(String engineMessage) {
        Matcher ours = OUR_ERROR.matcher(engineMessage);
        return ours.lookingAt()
                ? new Failure(ErrorCode.valueOf(ours.group(1)), ours.group(2))
                : failure(engineMessage, "", List.of());
    }

    /**
     * Translates an error document from the parser or the binder. {@code location} turns a byte offset into a sentence.
     */
    static Failure of(JsonNode error, IntFunction<String> location, List<Dataset> datasets) {
        return failure(
                error.path("error_message").asText(),
                location.apply(error.path("position").asInt(SyntaxTree.NO_LOCATION)),
                datasets);
    }

    /** Replaces the type name UUID, which is how addresses are stored, with ADDRESS in a text from DuckDB. */
    public static String withAddressTypeName(String engineText) {
        return UUID_TYPE.matcher(engineText).replaceAll(SqlType.ADDRESS.name());
    }

    private static Failure failure(String engineMessage, String location, List<Dataset> datasets) {
        String message = NOISE.matcher(engineMessage)
                .replaceFirst("")
                .replaceAll("\\s+", " ")
                .strip();
        message = message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARACTERS));
        return new Failure(
                INVALID_SQL,
                withAddressTypeName(message) + (message.matches(".*[.!?]") ? "" : ".") + location + " "
                        + advice(message, datasets));
    }

    private static String advice(String message, List<Dataset> datasets) {
        if (UNKNOWN_COLUMN.matcher(message).find() && !datasets.isEmpty()) {
            return datasets.stream()
                    .map(dataset -> columns(dataset.name(), dataset.fields()))
                    .collect(joining(" "));
        }
        Matcher qualifier = UNKNOWN_QUALIFIER.matcher(message);
        if (qualifier.find() && hasColumnStartingWith(qualifier.group(1).replace('.', '_') + "_", datasets)) {
            return "A dot in a field's name becomes an underscore in its column's name, as in id_orig_h for id.orig_h.";
        }
        if (message.contains("Overflow in")) {
            return "Widen an operand, as in 5::BIGINT * 1024 * 1024 * 1024.";
        }
        return UUID_TYPE.matcher(message).find() ? ADDRESS_ADVICE : "Correct the SQL; describe_hd lists the columns.";
    }

    private static boolean hasColumnStartingWith(String prefix, List<Dataset> datasets) {
        return datasets.stream()
                .flatMap(dataset -> dataset.fields().stream())
                .anyMatch(field -> SqlNames.foldCase(field.name()).startsWith(SqlNames.foldCase(prefix)));
    }

    /** If the failure's message lists the columns of datasets, inserts the view's columns before that list. */
    public static Failure withColumnsOf(String view, List<Field> fields, Failure failure) {
        int list = failure.getMessage().indexOf(COLUMNS_OF);
        return list < 0
                ? failure
                : new Failure(
                        failure.code(),
                        new StringBuilder(failure.getMessage())
                                .insert(list, columns(view, fields) + " ")
                                .toString());
    }

    private static String columns(String table, List<Field> fields) {
        return fields.stream()
                .limit(MAX_LISTED_COLUMNS)
                .map(Field::name)
                .collect(joining(
                        ", ", COLUMNS_OF + table + " are: ", fields.size() > MAX_LISTED_COLUMNS ? " and more." : "."));
    }
}
