package io.hdmcp.auth;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.auth.JWTOptions;
import io.vertx.ext.auth.authentication.TokenCredentials;
import io.vertx.ext.auth.jwt.JWTAuth;
import io.vertx.ext.auth.jwt.JWTAuthOptions;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Signature;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The public keys in one JSON Web Key Set. Its methods block. */
final class SigningKeys {
    /** The X.509 encoding of an Edwards-curve key is these bytes, followed by the key. */
    private static final Map<String, String> X509_PREFIX_OF_CURVE =
            Map.of("Ed25519", "302a300506032b6570032100", "Ed448", "3043300506032b6571033a00");

    private final JWTAuth library;

    /**
     * The JDK verifies signatures by these keys, because the library knows the algorithm name EdDSA but not the names
     * Ed25519 and Ed448 from RFC 9864.
     */
    private final List<JsonNode> edwardsKeys;

    SigningKeys(Vertx vertx, List<JsonNode> keys) {
        this.edwardsKeys = keys.stream()
                .filter(key -> X509_PREFIX_OF_CURVE.containsKey(key.path("crv").asText()))
                .toList();
        this.library = JWTAuth.create(
                vertx,
                new JWTAuthOptions()
                        .setJwks(keys.stream()
                                .flatMap(key -> algorithmsOf(key).map(algorithm -> forLibrary(key, algorithm)))
                                .toList())
                        .setJWTOptions(new JWTOptions().setIgnoreExpiration(true)));
    }

    /**
     * Returns the algorithms that a key may be used with. For a key that names no algorithm, the library would allow
     * only the most common one.
     */
    private static Stream<String> algorithmsOf(JsonNode key) {
        Stream<String> possible = switch (key.path("kty").asText()) {
            case "RSA" -> Stream.of("RS256", "RS384", "RS512", "PS256", "PS384", "PS512");
            case "EC" -> Stream.of(key.path("crv").asText().replace("P-", "ES").replace("521", "512"));
            default -> Stream.empty();
        };
        return possible.filter(algorithm -> key.path("alg").asText(algorithm).equals(algorithm));
    }

    /**
     * Converts a key for the library, and drops an RSA key's certificate. A key is trusted because the issuer publishes
     * it, but the library would refuse the key once its certificate has expired.
     */
    private static JsonObject forLibrary(JsonNode key, String algorithm) {
        JsonObject prepared = new JsonObject(key.toString()).put("alg", algorithm);
        if (key.has("n")) {
            prepared.remove("x5c");
        }
        return prepared;
    }

    /** Whether one of the keys signed the token, whose header names {@code algorithm}. */
    boolean haveSigned(String token, String algorithm) {
        return algorithm.startsWith("Ed")
                ? edwardsKeys.stream().anyMatch(key -> hasSigned(key, token, algorithm))
                : library.authenticate(new TokenCredentials(token)).succeeded();
    }

    private static boolean hasSigned(JsonNode edwardsKey, String token, String algorithm) {
        String curve = edwardsKey.path("crv").asText();
        int lastDot = token.lastIndexOf('.');
        Base64.Decoder base64 = Base64.getUrlDecoder();
        HexFormat hex = HexFormat.of();
        try {
            byte[] encodedKey = hex.parseHex(X509_PREFIX_OF_CURVE.get(curve)
                    + hex.formatHex(base64.decode(edwardsKey.path("x").asText())));
            // The JDK refuses an Ed25519 key for the algorithm Ed448, and the reverse.
            Signature verifier = Signature.getInstance(algorithm);
            verifier.initVerify(KeyFactory.getInstance(curve).generatePublic(new X509EncodedKeySpec(encodedKey)));
            verifier.update(token.substring(0, lastDot).getBytes(US_ASCII));
            return verifier.verify(base64.decode(token.substring(lastDot + 1)));
        } catch (GeneralSecurityException | IllegalArgumentException malformed) {
            return false;
        }
    }
}
