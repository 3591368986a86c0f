package io.hdmcp.localhd;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.model.Json;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import java.util.HexFormat;

/** An error with which the local Proxy rejects a request. It is sent in the protocol's JSON error format. */
final class ProxyErrorException extends RuntimeException {
    private final int status;

    ProxyErrorException(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    static void require(boolean condition, String problem) {
        if (!condition) {
            throw new ProxyErrorException(400, problem);
        }
    }

    static long requireNumber(JsonNode request, String key, long min, long max) {
        return Json.wholeNumber(request.path(key), min, max)
                .orElseThrow(
                        () -> new ProxyErrorException(400, key + " must be a whole number from " + min + " to " + max));
    }

    static byte[] requireHex(JsonNode text, String key, int bytes) {
        require(
                text.isTextual()
                        && text.asText().length() == 2 * bytes
                        && text.asText().chars().allMatch(HexFormat::isHexDigit),
                key + " must be " + bytes + " bytes in hex");
        return HexFormat.of().parseHex(text.asText());
    }

    void send(HttpServerResponse response) {
        response.setStatusCode(status);
        ObjectNode error = Json.object()
                .put("statusCode", status)
                .put("error", response.getStatusMessage())
                .put("message", getMessage());
        response.putHeader(HttpHeaders.CONTENT_TYPE, "application/json").end(error.toString());
    }
}
