package io.hdmcp.server.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.auth.Caller;
import io.hdmcp.auth.HmacSigner;
import io.hdmcp.model.Json;
import java.time.Clock;
import java.time.Duration;
import java.util.Base64;

/**
 * Issues and verifies the {@code requestState} that an MCP 2026-07-28 client sends back with its reply to an
 * elicitation. The signature covers the caller, the tool and the arguments, so consent to one call cannot be reused for
 * another.
 */
record RequestStateCodec(HmacSigner signer, Clock clock) {
    private static final Duration LIFETIME = Duration.ofMinutes(10);

    String issue(JsonNode params, Caller caller, String askedKey, ObjectNode earlierReplies) {
        ObjectNode state = Json.object()
                .put("expires", clock.millis() + LIFETIME.toMillis())
                .put("asked", askedKey)
                .set("replies", earlierReplies);
        String payload = Base64.getUrlEncoder().withoutPadding().encodeToString(Json.bytes(state));
        return payload + "." + signer.sign(signedContent(payload, params, caller));
    }

    /**
     * Returns the replies so far, by question key. A new reply is accepted only if the request's state asked for it.
     */
    ObjectNode repliesIn(JsonNode params, Caller caller) {
        JsonNode responses = params.path("inputResponses");
        if (!responses.isObject() && !Json.isAbsent(responses)) {
            throw new JsonRpcError(JsonRpcError.INVALID_PARAMS, "inputResponses must be an object.");
        }
        if (Json.isAbsent(params.path("requestState"))) {
            return Json.object();
        }
        String[] parts = params.path("requestState").asText().split("\\.", 2);
        if (parts.length != 2 || !signer.isValidSignature(signedContent(parts[0], params, caller), parts[1])) {
            throw invalid("was not issued here for this caller and these arguments");
        }
        JsonNode state = JsonRpc.parse(Base64.getUrlDecoder().decode(parts[0]));
        if (clock.millis() > state.path("expires").asLong()) {
            throw invalid("has expired");
        }
        String asked = state.path("asked").asText();
        ObjectNode replies = state.withObjectProperty("replies");
        return responses.has(asked) ? replies.set(asked, responses.get(asked)) : replies;
    }

    private static byte[] signedContent(String payload, JsonNode params, Caller caller) {
        JsonNode arguments = params.path("arguments");
        return Json.sortedBytes(Json.array()
                .add("requestState")
                .add(payload)
                .add(caller.identityJson())
                .add(params.path("name").asText())
                .add(Json.isAbsent(arguments) ? Json.object() : arguments));
    }

    private static JsonRpcError invalid(String reason) {
        return new JsonRpcError(JsonRpcError.INVALID_PARAMS, "The requestState " + reason + ". Call again without it.");
    }
}
