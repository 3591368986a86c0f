package io.hdmcp.connector.hd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import io.hdmcp.auth.Caller;
import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.connector.FetchObserver;
import io.hdmcp.connector.http.ConnectorHttpClient;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.Timers;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ScriptedProxy;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Tests credentials over real TLS, with certificates that the JDK's keytool creates for each run. */
class CredentialsTest {
    private static final char[] PASSWORD = "changeit".toCharArray();
    private static final String COUNT = "SELECT count(*) FROM events";

    @TempDir
    private static Path folder;

    @BeforeAll
    static void makeCertificates() throws Exception {
        for (String name : List.of("server", "client")) {
            Process keytool = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "keytool")
                                    .toString(),
                            "-genkeypair",
                            "-keyalg",
                            "EC",
                            "-alias",
                            name,
                            "-dname",
                            "CN=" + name,
                            "-ext",
                            "san=ip:127.0.0.1",
                            "-keystore",
                            folder.resolve(name + ".p12").toString(),
                            "-storepass",
                            new String(PASSWORD))
                    .start();
            assertThat(keytool.waitFor()).isZero();
            writePem(
                    name + ".crt",
                    "CERTIFICATE",
                    keys(name).getCertificate(name).getEncoded());
            writePem(
                    name + ".key",
                    "PRIVATE KEY",
                    keys(name).getKey(name, PASSWORD).getEncoded());
        }
    }

    private static KeyStore keys(String name) throws Exception {
        return KeyStore.getInstance(folder.resolve(name + ".p12").toFile(), PASSWORD);
    }

    private static void writePem(String file, String label, byte[] encoded) throws IOException {
        Files.writeString(
                folder.resolve(file),
                "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
                        .formatted(label, Base64.getMimeEncoder().encodeToString(encoded)));
    }

    private static ScriptedProxy httpsProxy(boolean needsClientCertificate) throws Exception {
        KeyManagerFactory identity = KeyManagerFactory.getInstance("PKIX");
        identity.init(keys("server"), PASSWORD);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(keys("client"));
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(identity.getKeyManagers(), trust.getTrustManagers(), null);
        HttpsServer server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(tls) {
            @Override
            public void configure(HttpsParameters connection) {
                SSLParameters parameters = tls.getDefaultSSLParameters();
                parameters.setNeedClientAuth(needsClientCertificate);
                connection.setSSLParameters(parameters);
            }
        });
        return new ScriptedProxy(server, "https").withEvents(60);
    }

    @Test
    void onlyTheListedCaAndTheRightNameAreTrusted() throws Exception {
        String list = """
                proxies:
                  trusted: {url: '%1$s', ca_file: '%2$s/server.crt'}
                  unknown_ca: {url: '%1$s'}
                  other_ca: {url: '%1$s', ca_file: '%2$s/client.crt'}
                  other_name: {url: '%3$s', ca_file: '%2$s/server.crt'}
                  not_a_ca: {url: '%1$s', ca_file: '%2$s/server.p12'}
                """;
        try (ScriptedProxy proxy = httpsProxy(false);
                RunningService service = RunningService.withConnectorList(
                        list.formatted(proxy.url(), folder, proxy.url().replace("127.0.0.1", "localhost")))) {
            McpClient client = service.client();
            client.execute(COUNT, "proxy_name: 'trusted'").hasRows("[[60]]");
            client.execute(COUNT, "proxy_name: 'unknown_ca'").failsWith("UPSTREAM", "certification path");
            client.execute(COUNT, "proxy_name: 'other_ca'").failsWith("UPSTREAM", "certification path");
            client.execute(COUNT, "proxy_name: 'other_name'").failsWith("UPSTREAM", "localhost");
            client.execute(COUNT, "proxy_name: 'not_a_ca'").failsWith("UPSTREAM", "BEGIN CERTIFICATE");
        }
    }

    @Test
    void aClientCertificateIsShown() throws Exception {
        String list = """
                proxies:
                  known: {url: '%1$s', ca_file: '%2$s/server.crt', cert_file: '%2$s/client.crt', key_file: '%2$s/client.key'}
                  stranger: {url: '%1$s', ca_file: '%2$s/server.crt'}
                """;
        try (ScriptedProxy proxy = httpsProxy(true);
                RunningService service = RunningService.withConnectorList(list.formatted(proxy.url(), folder))) {
            service.client().execute(COUNT, "proxy_name: 'known'").hasRows("[[60]]");
            service.client().execute(COUNT, "proxy_name: 'stranger'").failsWith("UPSTREAM", "TLS");
        }
    }

    @Test
    @ExtendWith(VertxExtension.class)
    void aNamedCallerIsNamedToTheProxy(Vertx vertx) throws Exception {
        try (ScriptedProxy proxy = new ScriptedProxy()) {
            FetchContext context = new FetchContext(
                    "id",
                    Caller.named("alice", Set.of("soc", "netops")),
                    1,
                    Timers.of(vertx),
                    Long.MAX_VALUE,
                    new Cancellation(),
                    new FetchObserver() {});
            new ProxyClient(
                            vertx,
                            new ConnectorHttpClient(vertx, ConnectorConfig.embedded("p", URI.create(proxy.url()), "t")))
                    .get(context, "/v1/hd/schema")
                    .await();
            assertThat(Stream.of("X-Forwarded-User", "X-Forwarded-Groups")
                            .map(proxy.requests.get(0).header()))
                    .containsExactly("alice", "netops,soc");
        }
    }

    @Test
    void aTokenGoesWithEveryRequestAndMayBeRotated() throws Exception {
        try (ScriptedProxy proxy = new ScriptedProxy().withEvents(60);
                RunningService service = RunningService.withConnectorList(
                        "proxies: {prod: {url: '" + proxy.url() + "/hd/', token_file: token}}")) {
            service.client().execute(COUNT).failsWith("UPSTREAM", "token_file of Proxy 'prod' cannot be read");
            for (String token : List.of("first", "second")) {
                Files.writeString(service.connectorListFile().resolveSibling("token"), token + "\r\n");
                proxy.requests.clear();
                service.client().execute(COUNT).hasRows("[[60]]");
                assertThat(proxy.requests).hasSize(3).allSatisfy(request -> {
                    assertThat(request.path()).startsWith("/hd/v1/hd/");
                    assertThat(request.header().apply("Authorization")).isEqualTo("Bearer " + token);
                    assertThat(request.header().apply("X-Forwarded-User")).isNull();
                });
            }
        }
    }

    @Test
    void ourOwnPortsCanSpeakTls() throws Exception {
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(keys("server"));
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        java.net.http.HttpClient https =
                java.net.http.HttpClient.newBuilder().sslContext(tls).build();
        String certificate = "HD_MCP_TLS_CERT_FILE=" + folder.resolve("server.crt");
        try (RunningService service =
                RunningService.withFlows(certificate, "HD_MCP_TLS_KEY_FILE=" + folder.resolve("server.key"))) {
            for (URI plain : List.of(
                    service.mcpUrl().resolve("/healthz"), service.streamUrl().resolve("v1/catalog"))) {
                HttpRequest request = HttpRequest.newBuilder(
                                URI.create(plain.toString().replace("http:", "https:")))
                        .build();
                assertThat(https.send(request, HttpResponse.BodyHandlers.discarding())
                                .statusCode())
                        .isEqualTo(200);
                assertThatThrownBy(() -> McpClient.get(plain)).isInstanceOf(IOException.class);
            }
        }
        for (String key : List.of("absent.key", "server.crt", "client.key")) {
            assertThatThrownBy(
                            () -> RunningService.withFlows(certificate, "HD_MCP_TLS_KEY_FILE=" + folder.resolve(key)))
                    .hasMessageContaining("HD_MCP_TLS_KEY_FILE");
        }
    }

    @Test
    void aForwardedKeyIsNotHelpedByOurCertificate() throws Exception {
        try (ScriptedProxy proxy = httpsProxy(true);
                RunningService service = RunningService.withConnectorList(
                        "proxies: {prod: {url: '%s', ca_file: '%2$s/server.crt', cert_file: '%2$s/client.crt', key_file: '%2$s/client.key'}}"
                                .formatted(proxy.url(), folder),
                        "HD_MCP_AUTH=forward")) {
            await().until(() -> proxy.requests.size() == 1);
            assertThat(service.client()
                            .at("/mcp/prod")
                            .with("Authorization", "Bearer any")
                            .post("{}")
                            .statusCode())
                    .isEqualTo(503);
            assertThat(proxy.requests).hasSize(1);
        }
    }
}
