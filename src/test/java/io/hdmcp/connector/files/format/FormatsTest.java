package io.hdmcp.connector.files.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import io.hdmcp.connector.files.DataPath;
import io.hdmcp.connector.files.ServedFiles;
import io.hdmcp.connector.files.column.ReadOptions;
import io.hdmcp.model.SqlNames;
import io.hdmcp.runtime.Jdbc;
import io.hdmcp.testing.ExternalFiles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each format, from the bytes on disk to a tool's result. */
class FormatsTest {
    @TempDir
    private Path folder;

    @TempDir
    private Path cacheFolder;

    private ServedFiles serve(Path path) throws Exception {
        return new ServedFiles(path, ReadOptions.DEFAULTS, cacheFolder);
    }

    private static byte[] sample(String name) throws IOException {
        try (InputStream sample = FormatsTest.class.getResourceAsStream("/formats/" + name)) {
            return sample.readAllBytes();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            zeek-conn.log        | count(*), count(orig_bytes), sum(orig_bytes), sum(resp_ip_bytes), min(ts), max(ts), count_if(NOT id_orig_h <<= '0.0.0.0/0') | 8462, 7998, 5544199, 846259472, '2009-11-18T08:00:03.914398Z', '2009-11-19T07:59:07.414887Z', 160
            argus.csv.gz         | count(*), sum(TotBytes), min(StartTime) | 2989, 1513976, '2009-11-18T09:00:03.914398Z'
            suricata-eve.json.gz | count(*), count_if(event_type = 'flow'), sum(flow_bytes_toserver) FILTER (event_type = 'flow') | 1183, 21, 62146
            aws-vpcflow.log      | count(*), sum(bytes) | 17, 559
            aws-vpcflow.parquet  | count(*), sum(bytes), typeof(min(start)) | 7, 14516, 'TIMESTAMP'
            yosemite-temps.csv   | count(*), min(y), max(y), count_if(y IS NULL) | 18721, -8.4, 53.2, 12
            """)
    void aRealLogGivesItsKnownTotals(String file, String totals, String expected) throws Exception {
        try (ServedFiles files = serve(ExternalFiles.file("data/" + file))) {
            files.query("SELECT " + totals + " FROM d").hasRows("[[" + expected + "]]");
            assertThat(files.snapshot().dataset().timeSeries()).isTrue();
        }
    }

    /** nfdump.csv is what nfdump 1.7.1 printed for three made-up flows. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            nfdump.csv    | ts | sa <<= '10.0.0.0/31', ibyt, cl + td | [['2026-01-01T00:00:00Z', true, 1500, 2.5], ['2026-01-01T00:00:01Z', false, 3000, 2.5], ['2026-01-01T00:00:02Z', false, 4500000, 2.5]]
            aws.log       | start | account_id, srcaddr, bytes, "end" | [['2026-01-01T00:00:00Z', '012345678901', null, null, 1767225660], ['2026-01-01T00:00:01Z', '012345678901', '10.0.0.1', 1500, 1767225661], ['2026-01-01T00:00:02Z', 'unknown', '2001:db8::1', 3000, 1767225662]]
            argus.csv     | StartTime | SrcAddr, Sport, Dir, Dport | [['2026-01-01T00:00:00.250Z', '10.0.0.1', 40000, '<->', '443'], ['2026-01-01T00:00:01Z', '10.0.0.2', 8, '->', 'domain'], ['2026-01-01T00:00:02Z', '00:11:22:33:44:55', null, '->', '0']]
            zeek.log      | ts | id_orig_h, orig_bytes, local_orig, uri | [['2026-01-01T00:00:00.250001Z', '10.0.0.1', '18446744073709551615', true, '/a#b"'], ['2026-01-01T00:00:01Z', 'fe80::1', null, false, null]]
            zeek.json     | ts | id_orig_h, orig_bytes, local_orig, tunnel_parents | [['2026-01-01T00:00:00.250001Z', '10.0.0.1', 1500, true, '[]'], ['2026-01-01T00:00:01Z', 'fe80::1', null, false, null]]
            suricata.json | timestamp | flow_id, flow_start, tcp_tcp_flags, dns, dns_answers, stats_decoder_pkts | [['2026-01-01T00:00:00.250Z', '9007199254740993', '2025-12-31T23:59:00Z', '13', null, null, null], ['2026-01-01T00:00:01Z', 2, null, null, null, '[{"ttl":5}]', null], ['2026-01-01T00:00:02Z', null, null, '1b', 'off', null, 7]]
            goflow2.json  | time_flow_start_ns | time_flow_end_ns, next_hop, as_path | [['2026-01-01T00:00:00.250Z', '1767225601000000001', null, '[64500]'], ['2026-01-01T00:00:01Z', '1767225602000000001', '10.0.0.254', '[]']]
            pmacct.json   | timestamp_start | ip_src >= '10.0.0.2', bytes | [['2026-01-01T00:00:00.250Z', false, 1500], ['2026-01-01T00:00:01Z', true, 3000]]
            """)
    void aFormatIsUnderstood(String file, String time, String columns, String rows) throws Exception {
        try (ServedFiles files = serve(ServedFiles.writeOldFile(folder.resolve(file), sample(file)))) {
            assertThat(files.snapshot().dataset().timeField().name()).isEqualTo(time);
            files.query("SELECT " + time + ", " + columns + " FROM d ORDER BY 1")
                    .hasRows(rows);
        }
    }

    @Test
    void compressedFilesAreKnownByTheirContentAndReadToTheirLastMember() throws Exception {
        ByteArrayOutputStream members = new ByteArrayOutputStream();
        members.write(ServedFiles.gzip("ts,n\n2026-01-01,1\n".getBytes(UTF_8)));
        members.write(ServedFiles.gzip("2026-01-01,20".getBytes(UTF_8)));
        ServedFiles.writeOldFile(folder.resolve("a.GZ.1"), members.toByteArray());
        ServedFiles.writeOldFile(
                folder.resolve("b"), Zstd.compress("{\"ts\": 1767225600, \"N\": 300}\n".getBytes(UTF_8)));
        try (ServedFiles files = serve(folder)) {
            files.query("SELECT count(*), sum(n) FROM d").hasRows("[[3, 321]]");
        }
    }

    @Test
    void aCompressedFileThatIsCutShortIsNamed() throws Exception {
        byte[] whole = ServedFiles.gzip(sample("nfdump.csv"));
        Path file = ServedFiles.writeOldFile(folder.resolve("a.gz"), Arrays.copyOf(whole, whole.length - 30));
        assertThatThrownBy(() -> serve(file)).hasMessageContainingAll("a.gz: ", "cut short");
        whole = Zstd.compress(sample("nfdump.csv"));
        ServedFiles.writeOldFile(file, Arrays.copyOf(whole, whole.length - 30));
        assertThatThrownBy(() -> serve(file)).hasMessageContainingAll("a.gz: ", "cut short");
    }

    @Test
    void parquetKeepsItsTypesAcrossRowGroupsAndIsFlattened() throws Exception {
        // A name that DuckDB would take for a pattern and a partition.
        Path file = Files.createDirectories(folder.resolve("k=v")).resolve("it's [1]*.parquet");
        try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:")) {
            Jdbc.execute(duckdb, """
                    COPY (SELECT make_timestamp(1767225600000000 + range) AS seen, range AS n, 18446744073709551615::UBIGINT AS big, '007' AS code,
                      {'src ip': '10.0.0.1', 'in': {'ok': true}} AS "a.b", [1, 2] AS list, 0.1::FLOAT AS share, 2.50::DECIMAL(4, 2) AS price
                    FROM range(450000)) TO %s""".formatted(SqlNames.literal(file.toString())));
        }
        try (ServedFiles files = serve(file)) {
            assertThat(files.columns())
                    .isEqualTo(
                            "seen TIMESTAMP, n BIGINT, big HUGEINT, code VARCHAR, a_b_src_ip ADDRESS, a_b_in_ok BOOLEAN, list VARCHAR, share DOUBLE, price DOUBLE");
            files.query("SELECT count(*), count(DISTINCT n), max(COLUMNS(*)) FROM d")
                    .hasRows(
                            "[[450000, 450000, '2026-01-01T00:00:00.449999Z', 449999, '18446744073709551615', '007', '10.0.0.1', true, '[1,2]', 0.1, 2.5]]");
        }
    }

    @Test
    void filesOfDifferentFormatsAreUnitedByName() throws Exception {
        ServedFiles.writeOldFile(folder.resolve("a/conn.log"), sample("zeek.log"));
        ServedFiles.writeOldFile(folder.resolve("b/conn.json"), sample("zeek.json"));
        ServedFiles.writeOldFile(
                folder.resolve("c.csv"), "ID_ORIG_P,ts,extra\n0.5,2026-01-01T00:00:05Z,x\n".getBytes(UTF_8));
        ServedFiles.writeOldFile(folder.resolve(".conn.log.swp"), new byte[] {0, 1});
        try (ServedFiles files = serve(folder)) {
            files.query(
                            "SELECT count(*), sum(id_orig_p), sum(orig_bytes), count(extra), count(DISTINCT id_orig_h), count_if(local_orig) FROM d")
                    .hasRows("[[5, 160002.5, '18446744073709553115', 1, 2, 2]]");
            assertThat(files.client().call("describe_hd", "").text())
                    .contains("3 files", "a Zeek log, and JSON lines, and CSV", "The time is in ts, and in UTC");
        }
        try (ServedFiles files = serve(folder.resolve("**/c*.{csv,json}"))) {
            files.query("SELECT count(*) FROM d").hasRows("[[3]]");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "logs/zeek-conn.log.gz, zeek_conn, logs/zeek-conn.log.gz",
        "my conn=a=b.log, my_conn, a=b.log",
        "day/k=v/x.csv, x, day/k=v/x.csv",
        "logs/flows-*.csv, flows, logs/flows-*.csv",
        "logs/**/*.gz, logs, logs/**/*.gz",
        "src/, src, src"
    })
    void theNameComesFromTheArgumentOrThePath(String argument, String name, String path) {
        assertThat(DataPath.parse(argument)).isEqualTo(new DataPath(name, Path.of(path)));
    }
}
