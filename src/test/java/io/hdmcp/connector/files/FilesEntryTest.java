package io.hdmcp.connector.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.model.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An entry of proxies.yaml whose type is files. */
class FilesEntryTest {
    @TempDir
    private Path folder;

    @BeforeEach
    void writeLog() throws IOException {
        String rows = IntStream.range(0, 40)
                .mapToObj(i ->
                        "01/01/2026 01:00:%02d,%s,%1$d,hunter2,h%1$d\n".formatted(i, i % 2 == 0 ? "alert" : "flow"))
                .collect(joining());
        ServedFiles.writeOldFile(folder.resolve("a.csv"), ("ts,event_type,in,password,host\n" + rows).getBytes(UTF_8));
    }

    private String yaml(String datasets) {
        return "proxies: {site: {type: files, datasets: {" + datasets.replace("FOLDER", folder.toString()) + "}}}";
    }

    private static JsonNode columns(RunningService service) throws Exception {
        return service.client().describe("").value().at("/proxies/0/datasets/0/columns");
    }

    @Test
    void itsOptionsAndDescriptionsApplyAndEditsAreFollowed() throws Exception {
        String edge =
                "edge: {path: 'FOLDER/a*', time_zone: Europe/Berlin, text_column: [in], description: The border routers., columns: {IN: The input interface.}}";
        try (RunningService service = RunningService.withConnectorList(yaml(edge))) {
            service.client()
                    .execute("SELECT min(ts), max(\"in\") FROM edge", "")
                    .hasRows("[['2026-01-01T00:00:00Z', '9']]");
            assertThat(service.client().describe("").text()).contains("The border routers. The file a.csv");
            assertThat(columns(service).at("/2/description").asText()).isEqualTo("The input interface.");
            assertThat(columns(service).findValues("values"))
                    .as("not those of a password or of a column with many")
                    .containsExactly(Json.array(List.of("alert", "flow")));

            Files.writeString(service.connectorListFile(), yaml("core: {path: FOLDER/b.csv}, " + edge));
            await().untilAsserted(() ->
                    service.client().execute("FROM core", "").failsWith("UPSTREAM", "no file is there yet"));
            ServedFiles.writeOldFile(folder.resolve("b.csv"), "ts,n\n01/02/2025,1\n".getBytes(UTF_8));
            await().untilAsserted(() -> service.client()
                    .execute("FROM core", "")
                    .failsWith("UPSTREAM", "Pass date_order: dmy or date_order: mdy"));
            service.client().execute("SELECT count(*) FROM edge", "").hasRows("[[40]]");
        }
    }

    @Test
    void aCallerWhoMayNotRunSqlIsShownNoValues() throws Exception {
        try (RunningService service =
                RunningService.withConnectorList(yaml("edge: {path: FOLDER}"), "HD_MCP_MODE=sealed")) {
            await().untilAsserted(() -> assertThat(columns(service)).hasSize(5));
            assertThat(columns(service).findValues("values")).isEmpty();
        }
    }

    @Test
    void noForwardedKeyIsAdmitted() throws Exception {
        try (RunningService service =
                RunningService.withConnectorList(yaml("edge: {path: FOLDER}"), "HD_MCP_AUTH=forward")) {
            assertThat(service.client()
                            .with("Authorization", "Bearer any")
                            .at("/mcp/site")
                            .post("{}")
                            .statusCode())
                    .isEqualTo(401);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                    | must list its datasets
            edge: {description: x}                | 'edge' has no path
            edge: {path: a, timezone: UTC}        | unknown key 'timezone'
            edge: {path: a, time_zone: Mars}      | time_zone is 'Mars', but must be like Europe/Berlin
            my-edge: {path: a}                    | letters, digits and '_'
            edge: {path: a}, EDGE: {path: b}      | differ only in case
            """)
    void aMistakeIsNamed(String datasets, String message) {
        assertThatThrownBy(() -> RunningService.withConnectorList(yaml(datasets)))
                .hasMessageContaining(message);
    }
}
