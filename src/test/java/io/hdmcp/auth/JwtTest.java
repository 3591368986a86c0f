package io.hdmcp.auth;

import static io.hdmcp.testing.TestJson.json;
import static io.hdmcp.testing.TestJson.strictJson;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.ManualTimers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.hdmcp.testing.SseClient;
import io.hdmcp.testing.TokenIssuer;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class JwtTest {
    private final ManualTimers timers = new ManualTimers();

    @AutoClose
    private final TokenIssuer issuer = new TokenIssuer();

    @AutoClose
    private final ScriptedProxy proxy = new ScriptedProxy().withEvents(60);

    @AutoClose
    private final RunningService service = RunningService.withProxy(
            proxy,
            timers,
            issuer.settings("HD_MCP_JWT_ROLES_CLAIM=realm.roles", "HD_MCP_SQL_ROLES=*", "HD_MCP_WRITES=1"));

    JwtTest() throws Exception {}

    private McpClient bearer(String token) {
        return service.client().with("Authorization", "Bearer " + token);
    }

    private int status(String token) throws Exception {
        return bearer(token)
                .post(McpClient.toolCall(1, "hd_query_log", null, ""))
                .statusCode();
    }

    @Test
    void aClientIsLedFromThe401ToTheIssuer() throws Exception {
        String challenge = service.client()
                .post("{}")
                .headers()
                .firstValue("WWW-Authenticate")
                .orElseThrow();
        assertThat(challenge).doesNotContain("invalid_token");
        JsonNode metadata =
                strictJson(McpClient.get(URI.create(challenge.replaceFirst("Bearer resource_metadata=\"(.*)\"", "$1")))
                        .body());
        assertThat(metadata)
                .isEqualTo(json("{resource: '%s', authorization_servers: ['%s'], bearer_methods_supported: ['header']}"
                        .formatted(service.mcpUrl(), TokenIssuer.NAME)));
        try (RunningService behind =
                RunningService.withProxy(proxy, issuer.settings("HD_MCP_PUBLIC_URL=https://hd.test/ai/mcp"))) {
            assertThat(behind.client()
                            .with("Authorization", "Bearer x")
                            .post("{}")
                            .headers()
                            .firstValue("WWW-Authenticate"))
                    .contains(
                            "Bearer resource_metadata=\"https://hd.test/.well-known/oauth-protected-resource/ai/mcp\", error=\"invalid_token\"");
        }
    }

    @Test
    void theScopesAreAdvertised() throws Exception {
        try (RunningService scoped = RunningService.withProxy(
                proxy, issuer.settings("HD_MCP_JWT_SCOPES=api://hd-mcp/query, openid offline_access"))) {
            assertThat(scoped.client()
                            .post("{}")
                            .headers()
                            .firstValue("WWW-Authenticate")
                            .orElseThrow())
                    .endsWith("/mcp\", scope=\"api://hd-mcp/query openid offline_access\"");
            URI metadata = scoped.mcpUrl().resolve("/.well-known/oauth-protected-resource/mcp");
            assertThat(strictJson(McpClient.get(metadata).body()).get("scopes_supported"))
                    .isEqualTo(json("['api://hd-mcp/query', 'openid']"));
        }
        assertThatThrownBy(() -> RunningService.withProxy(proxy, issuer.settings("HD_MCP_JWT_SCOPES=a\"b")))
                .hasMessageContaining("HD_MCP_JWT_SCOPES");
    }

    @Test
    void aKeyWithAnExpiredCertificateAndBothNamesOfEd25519AreAccepted() throws Exception {
        issuer.published = List.of("old", "ed");
        assertThat(status(issuer.token("old", "", ""))).isEqualTo(200);
        assertThat(status(issuer.token("ed", "alg: 'Ed25519'", ""))).isEqualTo(200);
        assertThat(status(issuer.token("ed", "alg: 'EdDSA'", ""))).isEqualTo(200);
        assertThat(status(issuer.token("ed", "alg: 'Ed448'", ""))).isEqualTo(401);
        assertThat(status(issuer.token("ed-unlisted", "alg: 'Ed25519', kid: 'ed'", "")))
                .isEqualTo(401);
    }

    @Test
    void aServiceAccountsTokenWorksAndItsNamesAreForwardedIntact() throws Exception {
        issuer.published = List.of("ec");
        String claims =
                "sub: 'system:serviceaccount:soc:josé', aud: ['other', 'hd-mcp'], iat: %d, realm: {roles: ['CN=a,admin', 'b']}"
                        .formatted(Instant.now().getEpochSecond() + 30);
        bearer(issuer.token("ec", "typ: 'at+jwt'", claims))
                .execute("SELECT count(*) FROM events")
                .hasRows("[[60]]");
        Function<String, String> header =
                proxy.requests.get(proxy.requests.size() - 1).header();
        assertThat(new String(header.apply("X-Forwarded-User").getBytes(ISO_8859_1), UTF_8))
                .isEqualTo("system:serviceaccount:soc:josé");
        assertThat(header.apply("X-Forwarded-Groups")).isEqualTo("CN=a%2Cadmin,b");
    }

    @Test
    void aNewKeyIsFetchedAtOnceButUnknownOnesCannotFloodTheIssuer() throws Exception {
        assertThat(status(issuer.token(""))).isEqualTo(200);
        issuer.published = List.of("two");
        assertThat(status(issuer.token("two", "alg: 'RS512'", ""))).isEqualTo(200);
        for (int i = 0; i < 30; i++) {
            assertThat(status(issuer.token(""))).isEqualTo(401);
        }
        assertThat(issuer.fetches).hasValueBetween(3, 5);
    }

    @Test
    void withNoKeysNothingPasses() throws Exception {
        issuer.published = null;
        assertThat(status(issuer.token(""))).isEqualTo(503);
        issuer.published = List.of();
        assertThat(status(issuer.token(""))).isEqualTo(401);
        assertThat(status(issuer.token("").replaceFirst("[^.]*$", ""))).isEqualTo(401);
    }

    @Test
    void noStreamOutlivesItsToken() throws Exception {
        McpClient session = bearer(issuer.token("")).initialize("2025-11-25");
        String brief = issuer.token("exp: " + (Instant.now().getEpochSecond() + 30));
        try (SseClient old = new SseClient(bearer(brief));
                SseClient changes = new SseClient(session.with("Authorization", "Bearer " + brief));
                SseClient call = SseClient.answering(
                        bearer(brief),
                        McpClient.toolCall(
                                        1, "execute_hd_query", "SELECT sum(hash(range)) FROM range(1000000000000)", "")
                                .replace("\"arguments\"", "\"_meta\":{\"progressToken\":1},\"arguments\""))) {
            // The token expires before the query would time out.
            timers.advance(Duration.ofSeconds(30));
            for (SseClient stream : List.of(old, changes, call)) {
                assertThatThrownBy(() -> {
                            for (int lines = 0; lines < 12; lines++) {
                                stream.nextLine();
                            }
                        })
                        .isInstanceOf(IOException.class);
            }
        }
        await().untilAsserted(() -> assertThat(session.call("hd_query_log", "")
                        .value()
                        .at("/queries/0/state")
                        .asText())
                .isEqualTo("cancelled"));
    }
}
