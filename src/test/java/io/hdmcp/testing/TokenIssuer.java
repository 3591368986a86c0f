package io.hdmcp.testing;

import static io.hdmcp.testing.TestJson.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpServer;
import io.hdmcp.model.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A fake OAuth issuer, which serves its key set on loopback and signs tokens using only the JDK. */
public final class TokenIssuer implements AutoCloseable {
    public static final String NAME = "https://issuer.test";
    public static final String AUDIENCE = "hd-mcp";

    /** A certificate that was valid for one day in 2001. */
    private static final String EXPIRED_CERTIFICATE =
            "MIIBPDCB56ADAgECAggx9dx20OrykTANBgkqhkiG9w0BAQsFADASMRAwDgYDVQQDEwdleHBpcmVkMB4XDTAxMDEwMTEwMDI0NloX"
                    + "DTAxMDEwMjEwMDI0NlowEjEQMA4GA1UEAxMHZXhwaXJlZDBcMA0GCSqGSIb3DQEBAQUAA0sAMEgCQQDFx4tOAbN4zdZh+zBjyYog"
                    + "mWKBgKnzwdP/kXIKJTKn1a3XhKI25rBfbJctTAJGwVdxotqEywtb9mqjS6sJuGwDAgMBAAGjITAfMB0GA1UdDgQWBBRSu2UH46gt"
                    + "B7ErvczbphnySNVzaDANBgkqhkiG9w0BAQsFAANBAB0JwN1BcqC8KOBlXxgnxeiCXJQV7cTpiX5vEoqCKsP1le9wCQmSBb9yyGl6"
                    + "viRBMBAp86e3ixUj5zP4xYKvw50=";

    /** All issuers share the keys, because an RSA key takes long to generate. */
    private static final Map<String, KeyPair> KEYS = new ConcurrentHashMap<>();

    public final AtomicInteger fetches = new AtomicInteger();
    /**
     * The ids of the keys in the key set, or null to simulate an outage. An id's prefix selects the kind of key: "ec"
     * is P-256, "ed" is Ed25519, "old" is RSA with an expired certificate, and anything else is RSA.
     */
    public volatile List<String> published = List.of("one");

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    public TokenIssuer() throws IOException {
        server.createContext("/keys", exchange -> {
            fetches.incrementAndGet();
            List<String> listed = published;
            byte[] body = listed == null
                    ? new byte[1]
                    : Json.bytes(json(listed.stream().map(this::jwk).collect(joining(",", "{keys: [", "]}"))));
            exchange.sendResponseHeaders(listed == null ? 500 : 200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
    }

    public URI keysUrl() {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/keys");
    }

    public String[] settings(String... more) {
        return Stream.concat(
                        Stream.of(
                                "HD_MCP_AUTH=jwt",
                                "HD_MCP_JWKS_URL=" + keysUrl(),
                                "HD_MCP_JWT_ISSUER=" + NAME,
                                "HD_MCP_JWT_AUDIENCE=" + AUDIENCE),
                        Stream.of(more))
                .toArray(String[]::new);
    }

    private KeyPair key(String id) {
        return KEYS.computeIfAbsent(id, absent -> {
            try {
                if (id.startsWith("ed")) {
                    return KeyPairGenerator.getInstance("Ed25519").generateKeyPair();
                }
                KeyPairGenerator generator = KeyPairGenerator.getInstance(id.startsWith("ec") ? "EC" : "RSA");
                generator.initialize(id.startsWith("ec") ? 256 : 2048);
                return generator.generateKeyPair();
            } catch (GeneralSecurityException missing) {
                throw new IllegalStateException(missing);
            }
        });
    }

    private String jwk(String id) {
        if (id.startsWith("ed")) {
            byte[] encoded = key(id).getPublic().getEncoded();
            return "{kid: '%s', kty: 'OKP', crv: 'Ed25519', alg: 'Ed25519', x: '%s'}"
                    .formatted(id, base64(Arrays.copyOfRange(encoded, encoded.length - 32, encoded.length)));
        }
        if (key(id).getPublic() instanceof ECPublicKey point) {
            return "{kid: '%s', kty: 'EC', crv: 'P-256', x: '%s', y: '%s'}"
                    .formatted(
                            id,
                            base64(point.getW().getAffineX().toByteArray()),
                            base64(point.getW().getAffineY().toByteArray()));
        }
        return "{kid: '%s', kty: 'RSA', use: 'sig', n: '%s', e: 'AQAB'%s}"
                .formatted(
                        id,
                        base64(((RSAPublicKey) key(id).getPublic()).getModulus().toByteArray()),
                        id.startsWith("old") ? ", x5c: ['" + EXPIRED_CERTIFICATE + "']" : "");
    }

    public String token(String claims) throws GeneralSecurityException {
        return token("one", "", claims);
    }

    /**
     * Returns a signed token. {@code header} and {@code claims} are JSON members that override those of a valid token,
     * and a null value removes the member.
     */
    public String token(String keyId, String header, String claims) throws GeneralSecurityException {
        boolean curve = keyId.startsWith("ec");
        String content =
                part("{alg: '%s', kid: '%s', typ: 'JWT'}".formatted(curve ? "ES256" : "RS256", keyId), header) + "."
                        + part(
                                "{iss: '%s', aud: '%s', sub: 'alice', roles: ['developer'], exp: %d}"
                                        .formatted(NAME, AUDIENCE, Instant.now().getEpochSecond() + 600),
                                claims);
        Signature signer = Signature.getInstance(
                keyId.startsWith("ed")
                        ? "Ed25519"
                        : curve
                                ? "SHA256withECDSAinP1363Format"
                                : header.contains("RS512") ? "SHA512withRSA" : "SHA256withRSA");
        signer.initSign(key(keyId).getPrivate());
        signer.update(content.getBytes(UTF_8));
        return content + "." + (header.contains("'none'") ? "" : base64(signer.sign()));
    }

    private static String part(String good, String changes) {
        ObjectNode part = ((ObjectNode) json(good)).setAll((ObjectNode) json("{" + changes + "}"));
        part.properties().removeIf(entry -> entry.getValue().isNull());
        return base64(Json.bytes(part));
    }

    private static String base64(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
