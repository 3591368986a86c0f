package io.hdmcp.connector.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.model.SqlType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Damages valid files of every text format at random. For a longer run, set {@code -Dfuzz.files} and
 * {@code -Dfuzz.seed}.
 */
class ReaderFuzzTest {
    private static final long SEED = Long.getLong("fuzz.seed", 18);
    private static final int FILES = Integer.getInteger("fuzz.files", 25);
    private static final int ROWS = 300;
    private static final byte[] SYNTAX = "\"\"\\\t,,:;=#{}[]-. \n\r\0x19e".getBytes(UTF_8);

    @TempDir
    private Path folder;

    @TempDir
    private Path cacheFolder;

    private static byte[] damage(byte[] content, Random random) {
        ByteArrayOutputStream damaged = new ByteArrayOutputStream();
        int at = random.nextInt(content.length);
        damaged.write(content, 0, at);
        for (int added = random.nextInt(3); added > 0; added--) {
            damaged.write(random.nextInt(8) == 0 ? random.nextInt(256) : SYNTAX[random.nextInt(SYNTAX.length)]);
        }
        int rest = Math.min(content.length, at + (random.nextBoolean() ? random.nextInt(2) : random.nextInt(12)));
        damaged.write(content, rest, content.length - rest);
        return damaged.toByteArray();
    }

    /** Imports each content as a file of its own, and returns the status of each import. */
    private List<FileFollower.Status> importAll(FileDatasets datasets, List<byte[]> contents) throws IOException {
        List<FileFollower.Status> statuses = new ArrayList<>();
        for (byte[] content : contents) {
            Path file = ServedFiles.writeOldFile(folder.resolve(statuses.size() + ".log"), content);
            FollowedPath path = datasets.follow(new DataPath("d", file, DataPath.Origin.OPTION), ReadOptions.DEFAULTS);
            path.firstImports().join();
            statuses.add(path.followers().get(0).status());
            datasets.release(path);
        }
        return statuses;
    }

    /**
     * Only the middle row is damaged. That row's values may change, but the other rows must survive, and the address
     * and time columns must still be recognised.
     */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            `ts,src_ip,note,port~`                            | `1767225600,10.0.0.1,"a, ""b""\",443`
            `ts\tsrc_ip\tnote\tport~`                         | `2026-01-01 00:00:00\t10.0.0.1\ta b\t443`
            `#Fields: ts src-ip note port~`                   | `1767225600 10.0.0.1 "a b" 443`
            ``                                                | `{"ts":1767225600,"src_ip":"10.0.0.1","o":{"l":["a",{"b":1}]},"port":443}`
            ``                                                | `<1>ts=1767225600 src_ip=10.0.0.1 note="a b" port=443`
            `#fields\tts\tsrc_ip\tl\tn~#types\ttime\taddr\tset[string]\tcount~` | `1767225600.5\t10.0.0.1\ta\\x2c\\\\,b\t443`
            ``                                                | `CEF:0|V|P|1|7|a b|5|rt=1767225600000 src=10.0.0.1 msg=a b`
            `# domains~`                                      | `a.example`
            `; a list~`                                       | `10.0.0.0/8 ; a note`
            """)
    void oneDamagedLineCostsAtMostItself(String header, String row) throws Exception {
        Random random = new Random(SEED);
        String half = (row + "\n").repeat(ROWS / 2);
        List<byte[]> contents = Stream.generate(
                        () -> new String(damage(row.getBytes(UTF_8), random), StandardCharsets.ISO_8859_1))
                .limit(FILES)
                .map(damaged -> (header.replace('~', '\n') + half + damaged + "\n" + half)
                        .getBytes(StandardCharsets.ISO_8859_1))
                .toList();
        try (FileDatasets datasets =
                new FileDatasets(List.of(cacheFolder), RunningService.MEMORY_FOR_IMPORTS, Duration.ofMillis(20))) {
            List<FileFollower.Status> statuses = importAll(datasets, contents);
            for (int i = 0; i < FILES; i++) {
                String damaged = new String(contents.get(i), UTF_8).replace(half, "");
                FileSnapshot snapshot = statuses.get(i).snapshot();
                assertThat(statuses.get(i).problem()).as(damaged).isEmpty();
                assertThat(snapshot.rows()).as(damaged).isBetween((long) ROWS, ROWS + 2L);
                assertThat(snapshot.dataset().fields())
                        .as(damaged)
                        .filteredOn(field -> field.name().equals("src_ip"))
                        .allMatch(field -> field.sqlType() == SqlType.ADDRESS);
                assertThat(snapshot.dataset().timeSeries()).as(damaged).isEqualTo(row.matches(".*(1767|2026).*"));
            }
            assertThat(statuses)
                    .as("some damage is noticed")
                    .anyMatch(status -> !status.snapshot().unread().isEmpty());
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "array.json",
                "pretty.json",
                "azure-nsg.json",
                "gcp.jsonl",
                "forti.log",
                "w3c-firewall.log",
                "tshark.tsv",
                "list-drop.txt",
                "zeek-escape.log",
                "iot23-labels.log",
                "cic-12h.csv"
            })
    void damageAnywhereGivesADatasetOrAMessageThatNamesTheFile(String name) throws Exception {
        Random random = new Random(SEED);
        byte[] good = Files.readAllBytes(ServedFiles.resource("cases/" + name));
        List<byte[]> contents = Stream.generate(() -> damage(damage(good, random), random))
                .limit(FILES)
                .toList();
        try (FileDatasets datasets =
                new FileDatasets(List.of(cacheFolder), RunningService.MEMORY_FOR_IMPORTS, Duration.ofMillis(20))) {
            List<FileFollower.Status> statuses = importAll(datasets, contents);
            for (int i = 0; i < FILES; i++) {
                if (statuses.get(i).snapshot() == null) {
                    assertThat(statuses.get(i).problem())
                            .as(new String(contents.get(i), UTF_8))
                            .contains(i + ".log")
                            .doesNotContain("Exception", "no longer being");
                }
            }
        }
    }
}
