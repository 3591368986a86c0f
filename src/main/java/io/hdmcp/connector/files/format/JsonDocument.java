package io.hdmcp.connector.files.format;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import io.hdmcp.model.error.Failure;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/** JSON that is not one object a line: an array of objects, objects that span lines, or an array under the key "records". */
public final class JsonDocument implements Converter {
    private static final String WRAPPER = "\\{\\s*\"[rR]ecords\"\\s*:\\s*\\[\\s*[{\\]]";
    private static final Pattern IS_WRAPPED = Pattern.compile("\\s*" + WRAPPER);
    private static final Pattern IS_DOCUMENT = Pattern.compile("\\s*+(\\[\\s*[{\\]]|" + WRAPPER
            + "|\\{([^\\r\\n]*[,{\\[])?[ \\t]*+[\\r\\n]\\s*+[\"}]|\\{[^\\r\\n]*[,\\[][\\r\\n]+[ \\t])");

    /** {@code head} is the start of the file. */
    public static boolean matches(String head) {
        return IS_DOCUMENT.matcher(head).lookingAt();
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

    /** Gives each record as compact JSON. One that is longer than {@code maxBytes} is cut soon after that. */
    public static void forEachRecord(InputFile file, int maxBytes, Output out)
            throws IOException, InterruptedException {
        boolean isWrapped = IS_WRAPPED.matcher(file.head()).lookingAt();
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
