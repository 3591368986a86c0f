package io.hdmcp.testing;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.json.JsonObject;
import io.vertx.json.schema.Draft;
import io.vertx.json.schema.JsonSchema;
import io.vertx.json.schema.JsonSchemaOptions;
import io.vertx.json.schema.Validator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Validates a document against a JSON Schema file (draft 2020-12). */
public final class JsonSchemas {
    private JsonSchemas() {}

    public static boolean accepts(Path schema, JsonNode document) throws IOException {
        JsonSchemaOptions options =
                new JsonSchemaOptions().setDraft(Draft.DRAFT202012).setBaseUri("http://localhost");
        return Validator.create(JsonSchema.of(new JsonObject(Files.readString(schema))), options)
                .validate(new JsonObject(document.toString()))
                .getValid();
    }
}
