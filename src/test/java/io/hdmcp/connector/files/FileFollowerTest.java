package io.hdmcp.connector.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.localhd.files.FilesAdapter;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.localhd.store.VersionedDataset;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files that change while they are served. */
class FileFollowerTest {
    private static final String HEADER = "ts,n\n";
    private static final String TOTALS = "SELECT count(*), sum(n) FROM d";

    @TempDir
    private Path folder;

    @TempDir
    private Path cacheFolder;

    private ServedFiles serve() throws Exception {
        return new ServedFiles(folder, ReadOptions.DEFAULTS, cacheFolder);
    }

    private Path append(String file, String text) throws IOException {
        return Files.writeString(folder.resolve(file), text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    private static String row(int n) {
        return (RunningService.START + n % 3600) + "," + n + "\n";
    }

    @Test
    void newFilesRowsAndColumnsShowAndAnUnfinishedLineWaits() throws Exception {
        try (ServedFiles files = serve()) {
            files.query(TOTALS).failsWith("UPSTREAM", "no file is there yet");
            append("a.csv", HEADER + row(1));
            files.awaitRows(TOTALS, "[[1, 1]]");

            append("a.csv", row(20) + RunningService.START + ",3");
            files.awaitRows(TOTALS, "[[2, 21]]");
            assertThat(files.query(TOTALS).notes()).contains("Line 4 of a.csv has no line break yet");

            append("a.csv", "00\n");
            append("b.json", "{\"ts\": 1767225600, \"n\": 0.5, \"who\": \"x\"}\n{\"ts\": 1767225600, \"n\": 4");
            files.awaitRows("SELECT count(*), sum(n), count(who) FROM d", "[[4, 321.5, 1]]");

            Files.delete(folder.resolve("a.csv"));
            files.awaitRows(TOTALS, "[[1, 0.5]]");
        }
    }

    @Test
    void tooManyMalformedLinesAreAnErrorUntilTheyAreMended() throws Exception {
        Path file = append("a.csv", HEADER + row(1) + row(20));
        try (ServedFiles files = serve()) {
            append("a.csv", RunningService.START + ",3oo\n");
            files.awaitRows(TOTALS, "[[3, 21]]");
            append("a.csv", row(4000) + RunningService.START + ",5oo\n");
            await().untilAsserted(
                            () -> files.query(TOTALS).failsWith("UPSTREAM", "a.csv, line 4: column 'n' holds '3oo'"));

            Files.writeString(file, HEADER + row(1) + row(20) + row(300));
            files.awaitRows(TOTALS, "[[3, 321]]");

            Files.writeString(file, HEADER + row(2) + row(20) + row(300));
            files.awaitRows(TOTALS, "[[3, 322]]");
        }
    }

    @Test
    void aHalfCompressedFileIsLeftForLaterAndThenNotCountedBesideItsOriginal() throws Exception {
        byte[] packed = ServedFiles.gzip(Files.readAllBytes(append("a.csv.1", HEADER + row(1) + row(20))));
        try (ServedFiles files = serve()) {
            Path half = Files.write(folder.resolve("a.csv.1.gz"), Arrays.copyOf(packed, 20));
            await().untilAsserted(() -> {
                // A file that stays truncated for five seconds counts as damaged, so the test keeps touching it.
                Files.setLastModifiedTime(half, FileTime.from(Instant.now()));
                assertThat(files.query(TOTALS).hasRows("[[2, 21]]").notes())
                        .contains("a.csv.1.gz is still being written");
            });

            Files.write(folder.resolve("a.csv.1.gz"), packed);
            await().untilAsserted(() ->
                    assertThat(files.query(TOTALS).hasRows("[[2, 21]]").notes()).contains("a.csv.1.gz is not counted"));
        }
    }

    /** The rows are numbered 1, 2, 3 and so on, so every answer must cover rows 1 to n once each, for some n. */
    @Test
    void noAnswerLosesOrRepeatsARowWhileALogIsRotatedInEveryWay() throws Exception {
        Path log = append("log", HEADER + row(1));
        int rows = 3000;
        Set<Long> seen = ConcurrentHashMap.newKeySet();
        try (ServedFiles files = serve()) {
            FutureTask<Void> writer = new FutureTask<>(() -> {
                for (int n = 2; n <= rows; n++) {
                    append("log", row(n).substring(0, 12));
                    // The pause lets the reader find a line that is half written.
                    LockSupport.parkNanos(100_000);
                    append("log", row(n).substring(12));
                    if (n % 1000 == 0) {
                        // The writer waits, so that even a slow reader sees the log while it is still being written.
                        long written = n;
                        await().until(() -> seen.contains(written));
                    }
                    if (n % 450 == 0) {
                        rotate(files, log, folder.resolve("log." + n), n / 450 % 3);
                    }
                }
                return null;
            });
            new Thread(writer).start();

            await().atMost(Duration.ofMinutes(1)).until(() -> {
                JsonNode totals = files.query("SELECT count(*), count(DISTINCT n), max(n) FROM d")
                        .value()
                        .at("/rows/0");
                assertThat(totals).containsOnly(totals.get(0));
                seen.add(totals.get(0).asLong());
                return seen.contains((long) rows);
            });
            writer.get();
            assertThat(seen).hasSizeGreaterThan(2);
        }
    }

    private void rotate(ServedFiles files, Path log, Path old, int way) throws Exception {
        if (way == 0) {
            Files.copy(log, old);
            awaitCopyNoticed(files, old);
            Files.writeString(log, HEADER);
            return;
        }
        Files.move(log, old);
        append("log", HEADER);
        if (way == 1) {
            Files.write(Path.of(old + ".gz"), ServedFiles.gzip(Files.readAllBytes(old)));
            awaitCopyNoticed(files, old);
            Files.delete(old);
        }
    }

    /** Waits until the reader has seen the same rows in two files, one of which is {@code file}. */
    private static void awaitCopyNoticed(ServedFiles files, Path file) {
        await().untilAsserted(() -> assertThat(files.query(TOTALS).notes())
                .contains("is not counted", file.getFileName().toString()));
    }

    @Test
    void whatAnHdClientListedIsReadAsItWasWhateverHappensToTheFiles() throws Exception {
        Path file = append("a.csv", HEADER + row(1) + row(20));
        try (ServedFiles files = serve();
                FilesAdapter adapter = new FilesAdapter(files.follower)) {
            VersionedDataset.Version listed = adapter.dataset().open("d");
            for (int n : List.of(70_000, 80_000)) {
                // Rewriting a file empties it first, and the follower may look at that moment.
                Files.writeString(file, "");
                await().untilAsserted(() ->
                        assertThatThrownBy(adapter.dataset()::latest).hasMessageContaining("it is empty so far"));
                Files.writeString(file, HEADER + row(n));
                files.awaitRows(TOTALS, "[[1, " + n + "]]");
                await().ignoreException(VersionedDataset.UnavailableException.class)
                        .untilAsserted(() -> assertThat(
                                        adapter.dataset().latest().dataset().id())
                                .as("the id of another layout")
                                .isNotEqualTo("d"));
            }
            DatasetSnapshot kept =
                    adapter.dataset().reopen(listed.number()).orElseThrow().snapshot();
            List<Byte> numbers = new ArrayList<>();
            kept.read(
                    kept.batchAt(RunningService.START).orElseThrow(),
                    records -> numbers.addAll(List.of(records.get(8), records.get(17))));
            assertThat(numbers).containsExactly((byte) 1, (byte) 20);
        }
    }
}
