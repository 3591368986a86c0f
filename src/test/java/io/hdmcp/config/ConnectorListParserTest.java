package io.hdmcp.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hdmcp.model.error.SetupException;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(VertxExtension.class)
class ConnectorListParserTest {
    private static Vertx vertx;

    @TempDir
    private Path folder;

    @BeforeAll
    static void useVertx(Vertx provided) {
        vertx = provided;
    }

    private List<ConnectorConfig> parse(String yaml) throws IOException {
        Path file = Files.writeString(folder.resolve("proxies.yaml"), yaml);
        return ConnectorListParser.parse(
                        new YamlFile(vertx, file).read().await(),
                        ConnectorList.of(List.of(ConnectorConfig.files("demo"))))
                .connectors();
    }

    @Test
    void theSampleIsValid() throws IOException {
        assertThat(parse(Files.readString(Path.of("conf/proxies.yaml"))))
                .extracting(ConnectorConfig::name)
                .containsExactly("lab");
    }

    @Test
    void aByteOrderMarkAndWindowsLineEndingsAreAccepted() throws IOException {
        String clean =
                "proxies:\n  no:\n    url: https://p:1/\n    token_file: t\n    full_scan: refuse\n    address_columns: [flows.next_hop]\n";
        ConnectorConfig expected = new ConnectorConfig(
                "no",
                URI.create("https://p:1"),
                folder.resolve("t"),
                null,
                null,
                null,
                ConnectorConfig.FullScanPolicy.REFUSE,
                List.of("flows.next_hop"),
                null,
                null,
                null,
                null,
                List.of(),
                List.of());
        assertThat(parse(clean)).containsExactly(expected);
        assertThat(parse("\uFEFF" + clean.replace("\n", " \r\n"))).containsExactly(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                                    | line 1: the file is empty
            `# only a comment`                                    | line 1: the file is empty
            proxies:                                              | line 1: 'proxies' must hold
            proxy: {}                                             | line 1: unknown key 'proxy'
            proxies:~ a:~  url: http://p~  tokn_file: x           | line 4: unknown key 'tokn_file'
            proxies:~ a:~  url: http://p~ a:~  url: http://q      | line 4: 'a' appears twice
            proxies:~ a:~  url: [http://p                         | line 3: this is not valid YAML
            proxies:~ a:~  full_scan: ask                         | line 2: 'a' has no url
            proxies:~ a:~  url:                                   | line 3: url needs one value
            proxies:~ a:~  url: p:6986                            | line 3: url must be like
            proxies:~ a:~  url: http://u:hunter2@p                | line 3: url must be like
            proxies:~ a:~  url: http://p~  full_scan: never       | line 4: full_scan is 'never', but must be acknowledge or ask or refuse
            proxies:~ a:~  url: http://p~  ca_file: x             | line 4: ca_file has no effect
            proxies:~ a:~  url: https://p~  cert_file: x          | line 4: cert_file and key_file go together
            proxies:~ a:~  url: http://p~  type: mongo            | line 4: type is 'mongo'
            proxies:~ a:~  url: http://p~  address_columns: [hop] | line 4: address_columns must be a list of columns
            proxies:~ health:~  url: http://p                     | line 2: the name 'health' is taken
            proxies:~ demo:~  url: http://p                       | line 2: the name 'demo' is taken
            proxies:~ a/b:~  url: http://p                        | line 2: a Proxy's name is
            proxies:~ a:~  url: http://p~  views: {v: {}}         | line 4: 'v' needs sql
            proxies:~ a:~  url: http://p~  views: {a-b: {sql: x}} | line 4: a name under views is made of
            lists:~ bad: {path: x}~ BAD: {path: y}                | line 3: two names under lists differ only in case
            lists:~ bad: {path: x, time_column: ts}               | line 2: every window includes all rows of a list
            networks:~ lab: [10.0.1.0/16]                         | line 2: '10.0.1.0/16' is not a network's first address
            networks:~ a: [10.0.0.0/8]~ b: [10.0.0.0/8]           | line 3: 10.0.0.0/8 is under both 'a' and 'b'
            """)
    void aFaultIsReportedWithItsLine(String yaml, String message) {
        assertThatThrownBy(() -> parse(yaml.replace('~', '\n')))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining("proxies.yaml " + message)
                .hasMessageNotContaining("hunter2");
    }
}
