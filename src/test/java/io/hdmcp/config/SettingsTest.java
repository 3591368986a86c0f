package io.hdmcp.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hdmcp.model.error.SetupException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    @Test
    void theDefaultsAreTheDocumentedOnes() {
        Settings settings = Settings.from(Map.of("HD_MCP_BIND", ""));
        assertThat(settings.connectorListFile()).hasToString("proxies.yaml");
        assertThat(settings.http().bind().getHostAddress()).isEqualTo("127.0.0.1");
        assertThat(List.of(
                        settings.http().mcpPort(),
                        settings.http().streamPort(),
                        settings.dataReturn().port()))
                .containsExactly(8082, 8083, 6987);
        assertThat(settings.dataReturn().subnet()).hasToString("10.150.0.0/24");
        assertThat(settings.dataReturn().stallTimeout()).hasSeconds(10);
        assertThat(settings.limits())
                .isEqualTo(new Settings.Limits(2000, Duration.ofSeconds(50), Duration.ofMinutes(15), 2_000_000));
        assertThat(settings.memory().spillBytes()).isEqualTo(4_000_000_000L);
    }

    @ParameterizedTest
    @CsvSource({"2GB, 2000000000", "1.5 gb, 1500000000", "512MiB, 536870912"})
    void sizesHaveUnits(String size, long bytes) {
        assertThat(Settings.from(Map.of("HD_MCP_MEMORY", size)).memory().bytes())
                .isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({
        "MCP_LISTEN_PORT, 70000",
        "MCP_STREAM_PORT, 8082",
        "HD_MCP_MEMORY, 2",
        "HD_MCP_MEMORY, 1MB",
        "HD_MCP_QUERY_TIMEOUT, 50",
        "HD_MCP_FETCH_TTL, 0s",
        "HD_MCP_MAX_QUERIES, 0",
        "HD_MCP_AUTH, jwt",
        "HD_MCP_AUTH, oauth",
        "HD_MCP_AUTH, front-door",
        "HD_MCP_JWT_ISSUER, https://issuer.test",
        "HD_MCP_TRUSTED_PROXIES, 10.0.0.0/8",
        "HD_MCP_MODE, open",
        "HD_MCP_WRITES, yes",
        "HD_MCP_TLS_KEY_FILE, k.pem",
        "HD_MCP_PROXY, a/b",
        "HD_MCP_BIND, 0.0.0.0",
        "FERMIHDI_DATA_RETURN_HOST, 0.0.0.0",
        "FERMIHDI_DATA_PLANE_SUBNET, 10.150/24",
        "HD_MCP_ALLOWED_ORIGINS, *",
        "HD_MCP_ALLOWED_HOSTS, http://hd-mcp"
    })
    void aBadValueNamesItsVariable(String name, String value) {
        assertThatThrownBy(() -> Settings.from(Map.of(name, value)))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining(name);
    }

    @Test
    void aNonLoopbackBindIsAllowedWithAnExplicitAuthMode() {
        assertThat(Settings.from(Map.of("HD_MCP_BIND", "0.0.0.0", "HD_MCP_AUTH", "none"))
                        .http()
                        .bind()
                        .isAnyLocalAddress())
                .isTrue();
    }
}
