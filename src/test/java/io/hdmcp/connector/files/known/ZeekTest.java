package io.hdmcp.connector.files.known;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.connector.files.DataPath;
import io.hdmcp.connector.files.FileDatasets;
import io.hdmcp.connector.files.FileFollower;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.testing.ExternalFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ZeekTest {
    @TempDir
    private Path folder;

    @TempDir
    private Path cacheFolder;

    private ServedFiles serve(Path path) throws Exception {
        return new ServedFiles(path, ReadOptions.DEFAULTS, cacheFolder);
    }

    private static byte[] log(String kind, int... seconds) {
        return ("#separator \\x09\n#path\t" + kind + "\n#fields\tts\t" + kind + "_n\n#types\ttime\tcount\n"
                        + IntStream.of(seconds)
                                .mapToObj(n -> (RunningService.START + n) + ".0\t" + n + "\n")
                                .collect(joining()))
                .getBytes(UTF_8);
    }

    private static List<String> names(ServedFiles files) {
        return files.path.followers().stream().map(FileFollower::name).toList();
    }

    @Test
    void escapesAreDecodedAndSetsAreLists() throws Exception {
        try (ServedFiles files = serve(ServedFiles.resource("cases/zeek-escape.log"))) {
            JsonNode rows = files.query("SELECT s FROM d ORDER BY ts").value().get("rows");
            assertThat(rows.valueStream().map(row -> row.get(0).asText()))
                    .containsExactly("(empty)", "-", "café\tx", "\\\\srv\\IPC$", "\"open", "\\xff\\xfe");
            files.query("SELECT v FROM d ORDER BY ts LIMIT 3").hasRows("[[['a,b', 'c']], [[]], [null]]");
        }
    }

    @Test
    void tsvAndJsonGiveTheSameTypesAndValues() throws Exception {
        Path tsv = ServedFiles.writeOldFile(folder.resolve("dns.log"), """
                #separator \\x09
                #fields\tts\tid.orig_h\ttrans_id\trtt\tquery\tanswers\tTTLs\trejected\ttimes.modified\ttx_hosts\tcode
                #types\ttime\taddr\tcount\tinterval\tstring\tvector[string]\tvector[interval]\tbool\ttime\tset[addr]\tstring
                1767225600.250001\t192.0.2.1\t7\t1.000000\t192.0.2.9\t192.0.2.3,192.0.2.4\t60.000000,5.000000\tF\t2.4e+09\t::1\t\\x2d
                1767225601.000000\t2001:db8::1\t8\t-\t192.0.2.8\t(empty)\t-\tT\t0.000000\t-\tcaf\\xc3\\xa9\\x00
                """.getBytes(UTF_8));
        Path json = ServedFiles.writeOldFile(folder.resolve("dns.json"), """
                {"ts":1767225600.250001,"id.orig_h":"192.0.2.1","trans_id":7,"rtt":1.0,"query":"192.0.2.9","answers":["192.0.2.3","192.0.2.4"],"TTLs":[60.0,5.0],"rejected":false,"times.modified":2400000000.0,"tx_hosts":["::1"],"code":"-"}
                {"ts":"2026-01-01T00:00:01.000000Z","id.orig_h":"2001:db8::1","trans_id":8,"query":"192.0.2.8","answers":[],"rejected":true,"times.modified":0.0,"code":"caf\\\\xc3\\\\xa9\\\\x00"}
                """.getBytes(UTF_8));
        try (ServedFiles fromTsv = serve(tsv);
                ServedFiles fromJson = serve(json)) {
            assertThat(fromJson.columns())
                    .isEqualTo(fromTsv.columns())
                    .contains(
                            "query VARCHAR, answers VARCHAR[], TTLs DOUBLE[]",
                            "times_modified TIMESTAMP, tx_hosts ADDRESS[]");
            assertThat(fromJson.query("FROM d ORDER BY ts").value().get("rows"))
                    .hasSize(2)
                    .isEqualTo(fromTsv.query("FROM d ORDER BY ts").value().get("rows"));
            assertThat(fromJson.client().describe("").text())
                    .contains("Zeek's dns log", "From the query to the reply, in seconds.");
        }
    }

    @Test
    void realLogsAreOneDatasetForEachKindAndEqualTheirJsonTwin() throws Exception {
        try (ServedFiles logs = serve(ExternalFiles.file("data/zeek/ssh.log.gz").getParent());
                RunningService service = RunningService.withFiles(List.of(
                        logs.path,
                        RunningService.follow("twin", ExternalFiles.file("data/zeek-smb_mapping.json.gz"))))) {
            String counts = Stream.of("smb_mapping", "smtp", "x509", "ssh", "ftp")
                    .map(kind -> "(SELECT count(*) FROM d_" + kind + ")")
                    .collect(joining(", ", "SELECT ", ""));
            service.client().execute(counts, "").hasRows("[[393, 1188, 348, 22, 93]]");
            service.client()
                    .execute("SELECT count(*) FROM d_smb_mapping WHERE path = '\\\\10.47.21.82\\ADMIN$'", "")
                    .hasRows("[[90]]");
            service.client()
                    .execute(
                            "SELECT count(*) FROM (FROM d_smb_mapping INTERSECT ALL SELECT ts, uid, id_orig_h, id_orig_p, id_resp_h, id_resp_p, path, service, native_file_system, share_type FROM twin)",
                            "")
                    .hasRows("[[393]]");
        }
    }

    @Test
    void aFolderOfZeekctlsIsFollowedAndABrokenFileAffectsOnlyItsOwnKind(@TempDir Path spool) throws Exception {
        ServedFiles.writeOldFile(
                folder.resolve("2026-01-01/conn.00:00:00-01:00:00.log.gz"), ServedFiles.gzip(log("conn", 1)));
        ServedFiles.writeOldFile(
                folder.resolve("2026-01-01/conn-summary.00:00:00-01:00:00.log.gz"),
                ServedFiles.gzip(Files.readAllBytes(ServedFiles.resource("cases/zeekctl/conn-summary.00.log"))));
        Files.createSymbolicLink(folder.resolve("current"), spool);
        ServedFiles.writeOldFile(spool.resolve("conn.log"), log("conn", 20));
        ServedFiles.writeOldFile(spool.resolve("stderr.log"), "listening on eth0\n".getBytes(UTF_8));
        ServedFiles.writeOldFile(spool.resolve("stdout.log"), new byte[0]);
        try (ServedFiles files = serve(folder)) {
            files.query("SELECT sum(conn_n) FROM d").hasRows("[[21]]");

            Files.write(spool.resolve("x509.log"), log("x509", 300));
            Files.writeString(
                    spool.resolve("dns.log"),
                    "{\"ts\":1767225600.5,\"id.orig_h\":\"192.0.2.1\",\"query\":\"a.example\"}\n");
            files.awaitRows(
                    "SELECT sum(conn_n), max(x509_n), max(query) FROM d_conn, d_x509, d_dns",
                    "[[21, 300, 'a.example']]");
            assertThat(names(files)).containsExactly("d_conn", "d_dns", "d_x509");

            // zeekctl renames a log, compresses it into the archive, and then deletes it.
            Path renamed = Files.move(spool.resolve("conn.log"), spool.resolve("conn.2026-01-01-01-00-00.log"));
            Files.write(
                    folder.resolve("2026-01-01/conn.01:00:00-02:00:00.log.gz"),
                    ServedFiles.gzip(Files.readAllBytes(renamed)));
            await().untilAsserted(() -> assertThat(files.query("SELECT sum(conn_n) FROM d_conn")
                            .hasRows("[[21]]")
                            .notes())
                    .contains("is not counted"));

            ServedFiles.writeOldFile(
                    folder.resolve("2026-01-01/x509.00:00:00-01:00:00.log.gz"),
                    Arrays.copyOf(ServedFiles.gzip(log("x509", 1)), 30));
            await().untilAsserted(() -> files.query("FROM d_x509").failsWith("UPSTREAM", "cut short"));
            files.query("SELECT sum(conn_n) FROM d_conn").hasRows("[[21]]");
        }
    }

    @Test
    void logsThatShareANameOrTheirColumnsAreKeptApart() throws Exception {
        ServedFiles.writeOldFile(folder.resolve("ssh/2026-01-01.log"), log("ssh", 1));
        ServedFiles.writeOldFile(folder.resolve("weird/2026-01-01.log"), log("weird", 1));
        for (String name : List.of("conn.log", "conn_long.log")) {
            ServedFiles.writeOldFile(
                    folder.resolve(name),
                    "{\"ts\":1767225600.5,\"id.orig_h\":\"192.0.2.1\",\"conn_state\":\"SF\"}\n".getBytes(UTF_8));
        }
        try (ServedFiles files = serve(folder)) {
            assertThat(names(files)).containsExactly("d_conn", "d_conn_long", "d_ssh", "d_weird");
        }
    }

    @Test
    void withoutAGivenNameEachDatasetIsNamedForItsKind() throws Exception {
        Path day = ServedFiles.resource("cases/zeekday");
        try (FileDatasets datasets = new FileDatasets(List.of(cacheFolder), RunningService.MEMORY_FOR_IMPORTS);
                RunningService service = RunningService.withFiles(List.of(
                        datasets.follow(DataPath.parse(day.toString()), ReadOptions.DEFAULTS),
                        datasets.follow(DataPath.parse(day.resolve("dns*").toString()), ReadOptions.DEFAULTS)))) {
            service.client().execute("SELECT count(*) FROM conn", "").hasRows("[[1]]");
            service.client()
                    .execute("SELECT count(*) FROM dns", "")
                    .failsWith("UPSTREAM", "two paths give a dataset of this name");
        }
    }
}
