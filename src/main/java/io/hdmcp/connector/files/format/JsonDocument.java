package io.hdmcp.connector.files.format;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import io.hdmcp.model.error.Failure;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * JSON that is not one object per line: an array of objects, objects that span lines, or an array in an object whose
 * only key is "records".
 */
public final class JsonDocument implements Converter {
    private static final Pattern WRAPPER = Pattern.compile("\\s*\\{\\s*\"[rR]ecords\"\\s*:\\s*\\[\\s*[{\\]]");
    /** Matches the start of an array of objects or strings, or of an object that continues on the next line. */
    private static final Pattern START = Pattern.compile(
            "\\s*+(\\[\\s*[{\"\\]]|\\{([^\\r\\n]*[,{\\[])?[ \\t]*+[\\r\\n]\\s*+[\"}]|\\{[^\\r\\n]*[,\\[][\\r\\n]+[ \\t])");

    /**
     * Returns whether the file is a JSON document. The lines after the first are checked too, because a JSON lines log
     * may begin with a partial line that looks like the start of a document.
     */
    public static boolean matches(InputFile file) throws IOException {
        String head = file.head();
        List<String> below =
                head.lines().skip(1).filter(line -> !line.isBlank()).toList();
        boolean areLines = below.size() > 1
                && 2
                                * below.stream()
                                        .filter(line -> line.startsWith("{\"") && line.endsWith("}"))
                                        .count()
                        > below.size();
        return (START.matcher(head).lookingAt() && !areLines) || isWrapped(file);
    }

    /**
     * Returns whether the file is an object whose only key is "records". An object with other keys too is itself a
     * record.
     */
    private static boolean isWrapped(InputFile file) throws IOException {
        if (!WRAPPER.matcher(file.head()).lookingAt()) {
            return false;
        }
        try (JsonParser json = JsonRecordParser.JSON.createParser(file.openText())) {
            json.nextToken();
            json.nextValue();
            return json.skipChildren().nextToken() == JsonToken.END_OBJECT;
        } catch (JsonProcessingException cutShort) {
            // Reading the file's records hits the same error, and reports it.
            return true;
        }
    }

    @Override
    public String name() {
        return "a JSON document";
    }

    @Override
    public Parser newParser(RecordBuffer out) {
        return new JsonRecordParser(out);
    }

    @Override
    public Optional<String> convert(InputFile file, Path scratch, Output out) throws IOException, InterruptedException {
        forEachRecord(file, LineReader.MAX_BYTES, out);
        return Optional.empty();
    }

    /**
     * Passes each record to {@code out} as compact JSON. A record longer than {@code maxBytes} is truncated soon after
     * that length, so the caller must check for it.
     */
    public static void forEachRecord(InputFile file, int maxBytes, Output out)
            throws IOException, InterruptedException {
        boolean isWrapped = isWrapped(file);
        try (JsonParser json = JsonRecordParser.JSON.createParser(file.openText())) {
            for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
                if (isWrapped && token == JsonToken.START_OBJECT) {
                    while (json.nextToken() == JsonToken.FIELD_NAME) {
                        boolean hasRecords = json.currentName().equalsIgnoreCase("records");
                        json.nextToken();
                        if (hasRecords) {
                            copyRecords(json, maxBytes, out);
                        }
                        json.skipChildren();
                    }
                } else {
                    copyRecords(json, maxBytes, out);
                }
            }
        } catch (JsonProcessingException malformed) {
            throw new DamagedFileException(LineReader.location(
                            file.path(),
                            malformed.getLocation() == null
                                    ? 1
                                    : malformed.getLocation().getLineNr())
                    + ": its JSON is cut short or malformed: "
                    + Failure.quote(malformed.getOriginalMessage().replaceFirst("(?s) \\(start marker.*", ""))
                    + ". Copy it again, or remove it.");
        }
    }

    private static void copyRecords(JsonParser json, int maxBytes, Output out)
            throws IOException, InterruptedException {
        boolean isArray = json.currentToken() == JsonToken.START_ARRAY;
        for (boolean hasMore = !isArray || json.nextToken() != JsonToken.END_ARRAY;
                hasMore;
                hasMore = isArray && json.nextToken() != JsonToken.END_ARRAY) {
            int line = json.currentTokenLocation().getLineNr();
            ByteArrayOutputStream record = new ByteArrayOutputStream();
            try (JsonGenerator copy = JsonRecordParser.JSON.createGenerator(record)) {
                JsonRecordParser.copyValue(json, copy, maxBytes, record);
            }
            out.add(line, record.toByteArray());
        }
    }
}
