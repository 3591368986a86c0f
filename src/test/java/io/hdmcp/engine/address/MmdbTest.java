package io.hdmcp.engine.address;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hdmcp.cli.RunningService;
import io.hdmcp.testing.ExternalFiles;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.MmdbWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MmdbTest {
    @TempDir
    private Path folder;

    private static String whoIs(String address) {
        return "SELECT ip_asn(a), ip_org(a), ip_country(a) FROM (SELECT '" + address + "'::INET AS a)";
    }

    @Test
    void maxMindsOwnTestDatabasesAreRead() throws Exception {
        Path files = ExternalFiles.file("data/mmdb");
        try (RunningService service = RunningService.withFlows("HD_MCP_MMDB=" + files.resolve("GeoLite2-ASN-Test.mmdb")
                + ", " + files.resolve("GeoLite2-Country-Test.mmdb"))) {
            service.client()
                    .execute(
                            "SELECT ip_asn('1.128.0.1'), ip_org('1.128.0.1'), ip_country('81.2.69.142'), ip_country('2001:218::1'), ip_country('10.0.0.1'), ip_asn(NULL)")
                    .hasRows("[[1221, 'Telstra Pty Ltd', 'GB', 'JP', null, null]]");
        }
    }

    @Test
    void describeNamesTheFunctionsThatHaveADatabase() throws Exception {
        Path countries =
                new MmdbWriter(6).add("192.0.2.0/24", Map.of("country", "DE")).write(folder.resolve("countries.mmdb"));
        try (RunningService service = RunningService.withFlows("HD_MCP_MMDB=" + countries)) {
            service.client().describe("").has("lookups: ['ip_country']");
        }
    }

    @Test
    void eachVendorsLayoutIsRead() throws Exception {
        Path layouts = new MmdbWriter(6)
                .add(
                        "192.0.2.0/24",
                        Map.of(
                                "country",
                                Map.of("iso_code", "DE"),
                                "traits",
                                Map.of(
                                        "autonomous_system_number",
                                        64_496,
                                        "autonomous_system_organization",
                                        "DB-IP ISP")))
                .add(
                        "192.0.2.128/25",
                        Map.of("country", "France", "country_code", "FR", "asn", "AS64497", "as_name", "IPinfo Lite"))
                .add("198.51.100.0/24", Map.of("country", "JP", "country_name", "Japan", "asn", "", "as_name", ""))
                .add("2001:db8::/32", Map.of("asn", "AS4200000000", "name", "IPinfo ASN", "country", "US"))
                .write(folder.resolve("layouts.mmdb"));
        Path ipv4Only = new MmdbWriter(4)
                .add("32.0.0.0/8", Map.of("country", Map.of("iso_code", "NZ")))
                .add("198.51.100.7", Map.of("autonomous_system_number", 64_499, "country", Map.of("iso_code", "NZ")))
                .write(folder.resolve("second.mmdb"));
        try (RunningService service = RunningService.withFlows("HD_MCP_MMDB=" + layouts + "," + ipv4Only)) {
            McpClient client = service.client();
            client.execute(whoIs("192.0.2.127")).hasRows("[[64496, 'DB-IP ISP', 'DE']]");
            client.execute(whoIs("192.0.2.128")).hasRows("[[64497, 'IPinfo Lite', 'FR']]");
            client.execute(whoIs("198.51.100.6")).hasRows("[[null, null, 'JP']]");
            client.execute(whoIs("198.51.100.7")).hasRows("[[64499, null, 'JP']]");
            // This IPv6 address starts with the byte 32, but must not match 32.0.0.0/8 in the IPv4-only database.
            client.execute(whoIs("2001:db8::1")).hasRows("[[4200000000, 'IPinfo ASN', null]]");
            client.execute(
                            "SELECT count(*) > 0, bool_and(dst <<= '192.0.2.0/25') FROM flows WHERE ip_country(dst) = 'DE'")
                    .hasRows("[[true, true]]");
        }
    }

    @Test
    void aChangedDatabaseIsReadAgainUnlessItIsHalfWritten() throws Exception {
        Path file = Files.writeString(folder.resolve("country.mmdb"), "not yet");
        String sql = "SELECT ip_country('192.0.2.1')";
        try (RunningService service = RunningService.withFlows("HD_MCP_MMDB=" + file)) {
            McpClient client = service.client();
            client.execute(sql).failsWith("UPSTREAM", "country.mmdb of HD_MCP_MMDB cannot be read");
            new MmdbWriter(6).add("192.0.2.0/24", Map.of("country_code", "DE")).write(file);
            client.execute(sql).hasRows("[['DE']]");
            client.execute("SELECT ip_asn(src) FROM flows").failsWith("INVALID_SQL", "AS numbers", "HD_MCP_MMDB");
            Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 100));
            client.execute(sql).hasRows("[['DE']]");
            new MmdbWriter(6).add("192.0.2.0/24", Map.of("country_code", "FR")).write(file);
            client.execute(sql).hasRows("[['FR']]");
        }
    }

    @Test
    void aMissingFileStopsTheStart() {
        assertThatThrownBy(() -> RunningService.settings(folder, "HD_MCP_MMDB=" + folder.resolve("absent.mmdb")))
                .hasMessageContainingAll("HD_MCP_MMDB", "absent.mmdb");
    }
}
