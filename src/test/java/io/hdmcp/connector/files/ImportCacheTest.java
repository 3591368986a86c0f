package io.hdmcp.connector.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hdmcp.cli.RunningService;
import io.hdmcp.config.ReadOptions;
import io.hdmcp.model.SqlNames;
import io.hdmcp.runtime.Jdbc;
import io.hdmcp.segment.FolderLock;
import io.hdmcp.segment.PrivateFiles;
import io.hdmcp.segment.ProcessFolder;
import io.hdmcp.testing.McpClient;
import io.hdmcp.testing.ToolResult;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests what one run of the service leaves in the import cache, and how the next run uses it. */
class ImportCacheTest {
    private static final String TOTALS = "SELECT count(*), sum(n) FROM d";
    private static final String LOG = "ts,n\n1767225600,1\n1767225601,20\n1767225602,300\n";

    @TempDir
    private Path folder;

    @TempDir
    private Path cacheFolder;

    private Path write(String name, String content) throws IOException {
        return ServedFiles.writeOldFile(folder.resolve(name), content.getBytes(UTF_8));
    }

    private ServedFiles serve() throws Exception {
        return new ServedFiles(folder, ReadOptions.DEFAULTS, cacheFolder);
    }

    /** Returns the segments' file names, which show what was reused: every import creates new names. */
    private static List<String> segmentNames(ServedFiles files) {
        return files.snapshot().segments().stream()
                .map(segment -> segment.summary().fileName())
                .toList();
    }

    private List<String> startAndExpect(String rows) throws Exception {
        try (ServedFiles files = serve()) {
            files.query(TOTALS).hasRows(rows);
            return segmentNames(files);
        }
    }

    private List<Path> cached(String glob) throws IOException {
        PathMatcher matcher = cacheFolder.getFileSystem().getPathMatcher("glob:" + glob);
        try (Stream<Path> files = Files.walk(cacheFolder)) {
            return files.filter(Files::isRegularFile)
                    .filter(file -> matcher.matches(file.getFileName()))
                    .toList();
        }
    }

    private static void editKeepingLengthAndDate(Path file, String from, String to) throws IOException {
        FileTime date = Files.getLastModifiedTime(file);
        try (FileChannel content = FileChannel.open(file, StandardOpenOption.WRITE)) {
            content.write(UTF_8.encode(to), Files.readString(file).indexOf(from));
        }
        Files.setLastModifiedTime(file, date);
    }

    private static void flipAByte(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length / 3] ^= 1;
        Files.write(file, bytes);
    }

    @Test
    void aSecondStartImportsOnlyWhatIsNewWhateverTheFormat() throws Exception {
        write("a.csv", LOG);
        ServedFiles.writeOldFile(
                folder.resolve("b.gz"), ServedFiles.gzip("{\"ts\": 1767225600, \"n\": 4000}\n".getBytes(UTF_8)));
        writeParquet(50_000);
        List<String> first = startAndExpect("[[5, 54321]]");

        assertThat(startAndExpect("[[5, 54321]]")).isEqualTo(first);

        Files.move(folder.resolve("a.csv"), folder.resolve("a.csv.1"));
        Files.setLastModifiedTime(folder.resolve("c.parquet"), FileTime.fromMillis(1_000_000));
        write("d.csv", "ts,n\n1767225603,600000\n");
        assertThat(startAndExpect("[[6, 654321]]")).hasSize(4).containsAll(first);

        writeParquet(70_000);
        startAndExpect("[[6, 674321]]");
    }

    private void writeParquet(int n) throws SQLException {
        try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:")) {
            Jdbc.execute(
                    duckdb,
                    "COPY (SELECT TIMESTAMP '2026-01-01' AS ts, " + n + " AS n) TO "
                            + SqlNames.literal(folder + "/c.parquet"));
        }
    }

    @Test
    void anEditThatKeepsTheLengthAndTheDateIsSeen() throws Exception {
        Path file = write("a.csv", LOG);
        startAndExpect("[[3, 321]]");

        editKeepingLengthAndDate(file, ",20", ",50");
        try (ServedFiles files = serve()) {
            files.query(TOTALS).hasRows("[[3, 351]]");

            editKeepingLengthAndDate(file, ",50", ",70");
            files.awaitRows(TOTALS, "[[3, 371]]");
        }
    }

    /** The edit is in the second of three parts. */
    @Test
    void anEditInTheMiddleOfAGrowingFileIsSeen() throws Exception {
        String filler = ("1767225600,0," + "x".repeat(1000) + "\n").repeat(40_000);
        Path file = write("a.csv", "ts,n,text\n" + filler + "1767225600,111,x\n" + filler);
        try (ServedFiles files = serve()) {
            assertThat(segmentNames(files)).hasSize(3);

            editKeepingLengthAndDate(file, ",111", ",222");
            Files.writeString(file, "1767225600,1000,x\n", StandardOpenOption.APPEND);
            files.awaitRows(TOTALS, "[[80002, 1222]]");
        }
        editKeepingLengthAndDate(file, ",222", ",333");
        Files.writeString(file, "1767225600,1000,x\n", StandardOpenOption.APPEND);
        startAndExpect("[[80003, 2333]]");
    }

    @Test
    void aChangedOptionOrBuildIsImportedAgain() throws Exception {
        write("a.csv", "ts,n\n2026-01-01 01:00:00,1\n");
        List<String> first = startAndExpect("[[1, 1]]");

        ReadOptions berlin = new ReadOptions(null, ZoneId.of("Europe/Berlin"), null, null, null, Set.of(), null, null);
        try (ServedFiles files = new ServedFiles(folder, berlin, cacheFolder)) {
            files.query("SELECT ts FROM d").hasRows("[['2026-01-01T00:00:00Z']]");
        }
        assertThat(startAndExpect("[[1, 1]]")).isEqualTo(first);

        for (Path manifest : cached("manifest*")) {
            try (InputStream json = new GZIPInputStream(Files.newInputStream(manifest))) {
                String older = new String(json.readAllBytes(), UTF_8).replaceFirst("\"build\":\"", "$0older ");
                Files.write(manifest, ServedFiles.gzip(older.getBytes(UTF_8)));
            }
        }
        assertThat(startAndExpect("[[1, 1]]")).doesNotContainAnyElementsOf(first);
    }

    @Test
    void aStartFromTheCacheGivesWhatAFirstImportWould() throws Exception {
        write("a.csv", "ts,n,ip\n1767225600,1,10.0.0.1\n");
        Path wider = write("b.csv", "ts,n,ip\n1767225601,0.5,unknown\n");
        try (ServedFiles files = serve()) {
            assertThat(files.columns()).isEqualTo("ts TIMESTAMP, n DOUBLE, ip VARCHAR");
        }

        Files.delete(wider);
        // The last line has no line break. The follower leaves such a line out of a file that it has seen grow, but a
        // first import counts the line, so a start from the cache must count it too.
        write("a.csv", "ts,n,ip\n1767225600,1,10.0.0.1\n1767225602,20,::1");
        try (ServedFiles files = serve()) {
            assertThat(files.columns()).isEqualTo("ts TIMESTAMP, n BIGINT, ip ADDRESS");
            files.query(TOTALS).hasRows("[[2, 21]]");
        }
    }

    @Test
    void aColumnThatIsTextOnlyBecauseItsFilesDisagreeIsNotImportedAgain() throws Exception {
        write("a.csv", "ts,n,peer\n1767225600,1,true\n");
        write("b.csv", "ts,n,peer\n1767225601,20,10.0.0.1\n");
        List<String> first = startAndExpect("[[2, 21]]");

        assertThat(startAndExpect("[[2, 21]]")).isEqualTo(first);
    }

    @Test
    void aSuspendedImportOrAnEntryThatIsNoFolderHoldsNobodyUp() throws Exception {
        write("a.csv", LOG);
        startAndExpect("[[3, 321]]");
        Path lock = cached("lock").get(0);
        try (FolderLock suspended = FolderLock.tryAcquire(lock.getParent().toRealPath())) {
            assertThat(suspended).isNotNull();
            Files.setLastModifiedTime(
                    lock.getParent(), FileTime.from(Instant.now().minusSeconds(16)));
            try (ServedFiles files = serve()) {
                write("b.csv", "ts,n\n1767225609,4000\n");
                files.awaitRows(TOTALS, "[[4, 4321]]");
            }
            assertThat(new CacheEntry(lock.getParent()).hasStalled())
                    .as("another process's work is not taken for the holder's")
                    .isTrue();
        }

        PrivateFiles.delete(lock.getParent());
        Files.createFile(lock.getParent());
        List<String> mended = startAndExpect("[[4, 4321]]");
        assertThat(startAndExpect("[[4, 4321]]")).isEqualTo(mended);
    }

    @Test
    void aDeletedFileLeavesTheCacheEvenWhileAnotherIsMalformed() throws Exception {
        Path malformed = write("a.csv", LOG);
        Path deleted = write("b.csv", "ts,n\n1767225609,4000\n");
        try (ServedFiles files = serve()) {
            String name = segmentNames(files).get(1);
            Files.writeString(malformed, "1,2,3\n1,2,3\n", StandardOpenOption.APPEND);
            await().until(() -> files.snapshot() == null);
            Files.delete(deleted);

            await().ignoreExceptions().until(() -> cached(name).isEmpty());
        }
    }

    @Test
    void aFileThatIsReplacedByAMalformedOneLeavesTheCache() throws Exception {
        write("a.csv", LOG);
        try (ServedFiles files = serve()) {
            String name = segmentNames(files).get(0);
            Path malformed = write(".new", "ts,n\n1,2,3\n1,2,3\n");
            Files.move(malformed, folder.resolve("a.csv"), StandardCopyOption.ATOMIC_MOVE);

            await().ignoreExceptions().until(() -> cached(name).isEmpty());
        }
    }

    @Test
    void aWideChunkWaitsForMemoryWhereNarrowOnesRunTogether() throws Exception {
        try (ImportContext context = new ImportContext(new ProcessFolder(cacheFolder), 2)) {
            Runnable first = context.reserveMemory(10);
            context.reserveMemory(500).run();
            Thread wide = new Thread(() -> context.reserveMemory(2000).run());
            wide.start();
            await().until(() -> wide.getState() == Thread.State.WAITING);

            first.run();
            wide.join();
        }
    }

    @ParameterizedTest
    @CsvSource({"1, 64, 1", "2, 64, 2", "64, 256, 2", "64, 4000, 4", "3, 4000, 3", "64, 64000, 8"})
    void importThreadsAreLimitedByMemoryAsWellAsByCores(int cores, long megabytes, int threads) {
        assertThat(ImportContext.threadCountFor(cores, megabytes * 1_000_000)).isEqualTo(threads);
    }

    @ParameterizedTest
    @ValueSource(strings = {"*.parquet", "manifest*", "source"})
    void damageCostsAnImportAndNothingElse(String glob) throws Exception {
        write("a.csv", LOG);
        startAndExpect("[[3, 321]]");

        for (String damage : List.of("flip", "empty", "delete")) {
            assertThat(cached(glob)).hasSize(1);
            Path file = cached(glob).get(0);
            FileTime date = Files.getLastModifiedTime(file);
            switch (damage) {
                case "flip" -> flipAByte(file);
                case "empty" -> Files.write(file, new byte[0]);
                default -> Files.delete(file);
            }
            var unused = file.toFile().setLastModified(date.toMillis());

            List<String> mended = startAndExpect("[[3, 321]]");
            assertThat(startAndExpect("[[3, 321]]"))
                    .as("the mended import is kept")
                    .isEqualTo(mended);
        }
    }

    @Test
    void damageOrDeletionUnderARunningServiceIsNeverAnsweredFrom() throws Exception {
        write("a.csv", LOG);
        try (ServedFiles files = serve()) {
            String fetch = files.query(TOTALS).fetchId();
            Path segment = files.snapshot().segments().get(0).path();
            flipAByte(segment);
            Files.setLastModifiedTime(segment, FileTime.fromMillis(1_000_000));
            files.client().followUp(TOTALS, fetch).failsWith("NO_FETCH", "damaged or deleted");
            files.query(TOTALS).hasRows("[[3, 321]]");

            PrivateFiles.list(cacheFolder, "*").forEach(PrivateFiles::delete);
            files.query(TOTALS).hasRows("[[3, 321]]");
        }
    }

    @Test
    void aFetchKeepsItsRowsWhileAnotherProcessReplacesThemInTheCache() throws Exception {
        Path file = write("a.csv", LOG);
        try (ServedFiles first =
                        new ServedFiles(folder, ReadOptions.DEFAULTS, cacheFolder, RunningService.NOTHING_CACHED);
                ServedFiles second = serve()) {
            assertThat(segmentNames(second)).isEqualTo(segmentNames(first));
            String fetch = first.query(TOTALS).fetchId();

            write("a.csv", "ts,n\n1767225600,7\n");
            first.awaitRows(TOTALS, "[[1, 7]]");
            await().ignoreExceptions().until(() -> second.snapshot().rows() == 1);
            Files.delete(file);
            await().ignoreExceptions().until(() -> cached("manifest*").isEmpty());

            first.client().followUp(TOTALS, fetch).hasRows("[[3, 321]]");
            await().until(() ->
                    PrivateFiles.list(second.path.segmentFolder(), "*.parquet").isEmpty());
        }
        assertThat(cached("*.parquet")).isEmpty();
    }

    private void sweep() throws Exception {
        try (FileDatasets none = new FileDatasets(List.of(cacheFolder), RunningService.MEMORY_FOR_IMPORTS)) {
            none.startSweeping();
        }
    }

    @Test
    void anyStartRemovesWhatCameFromADeletedOrReplacedFileAndWhatIsUnusedFor30Days() throws Exception {
        write("a.csv", LOG);
        Path deleted = write("b.csv", "ts,n\n1767225609,4000\n");
        Path replaced = write("c.csv", "ts,n\n1767225608,50000\n");
        startAndExpect("[[5, 54321]]");

        Files.delete(deleted);
        Files.writeString(replaced, "ts,n\n1767225608,00000\n");
        Files.writeString(folder.resolve("a.csv"), "1767225603,0\n", StandardOpenOption.APPEND);
        sweep();
        assertThat(cached("{*.parquet,manifest*}")).hasSize(2);

        Path lastUse = cached("lock").get(0);
        Files.setLastModifiedTime(lastUse, FileTime.from(Instant.now().minus(Duration.ofDays(29))));
        sweep();
        assertThat(cached("*.parquet")).hasSize(1);

        Files.setLastModifiedTime(lastUse, FileTime.from(Instant.now().minus(Duration.ofDays(31))));
        sweep();
        assertThat(cached("*")).isEmpty();
    }

    @Test
    @EnabledOnOs({OS.LINUX, OS.MAC})
    void nobodyElseCanEnterTheCacheOrPutALinkInItsPlace(@TempDir Path elsewhere) throws Exception {
        write("a.csv", LOG);
        startAndExpect("[[3, 321]]");
        Path root = PrivateFiles.list(cacheFolder, "*").get(0);
        try (Stream<Path> all = Files.walk(root)) {
            for (Path path : all.toList()) {
                assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
                        .as("%s", path)
                        .endsWith("------");
            }
        }

        PrivateFiles.delete(root);
        Files.createSymbolicLink(root, elsewhere);
        assertThatThrownBy(this::serve).hasMessageContaining("Set HD_MCP_CACHE_DIR");
        assertThat(elsewhere).isEmptyDirectory();
    }

    @Test
    void aCacheInsideTheDataIsNoPartOfItWhateverItsPath() throws Exception {
        write("a.csv", LOG);
        for (int start = 0; start < 2; start++) {
            try (ServedFiles files = new ServedFiles(folder, ReadOptions.DEFAULTS, folder.resolve("it's [a] k=v *é"))) {
                files.query(TOTALS).hasRows("[[3, 321]]");
            }
        }
    }

    @Test
    void theSegmentsOfALiveLogStayFewAndBecomeOneWhenItRests() throws Exception {
        Path log = Files.writeString(folder.resolve("a.csv"), "ts,n\n1767225600,1\n");
        try (ServedFiles files = serve()) {
            int mostSegments = 0;
            for (long rows = 2; rows <= 100; rows++) {
                Files.writeString(log, "1767225600,1\n", StandardOpenOption.APPEND);
                long written = rows;
                await().until(() -> files.snapshot().rows() == written);
                mostSegments = Math.max(mostSegments, segmentNames(files).size());
            }
            assertThat(mostSegments).isBetween(2, 8);

            Files.setLastModifiedTime(log, FileTime.from(Instant.now().minusSeconds(61)));
            await().ignoreExceptions().until(() -> cached("*.parquet").size() == 2);
            assertThat(segmentNames(files)).hasSize(1);
            files.query(TOTALS).hasRows("[[100, 100]]");
        }
    }

    /** The test holds the cache entry's lock, as another process would while importing the same files. */
    @Test
    void onlyTheQueriesOfADatasetWaitForItsImport() throws Exception {
        write("a.csv", LOG);
        startAndExpect("[[3, 321]]");
        Path entry = cached("lock").get(0).getParent();
        // The date is in the future, so that the import does not look stalled however slow the test is.
        Files.setLastModifiedTime(entry, FileTime.from(Instant.now().plusSeconds(600)));
        try (FileDatasets datasets = new FileDatasets(List.of(cacheFolder), RunningService.MEMORY_FOR_IMPORTS);
                FolderLock importing = FolderLock.tryAcquire(entry.toRealPath());
                RunningService service = RunningService.withFiles(List.of(
                        datasets.follow(new DataPath("d", folder, DataPath.Origin.OPTION), ReadOptions.DEFAULTS),
                        RunningService.follow("flows", RunningService.flowsFile())))) {
            // Twenty queries are more than the number of fetches that one connector runs at once.
            List<CompletableFuture<ToolResult>> waiting = IntStream.range(0, 20)
                    .mapToObj(i -> service.client().callAsync("execute_hd_query", TOTALS, ""))
                    .toList();

            assertThat(service.client().describe("").text()).contains("still being imported", "src_port");
            service.client().execute("SELECT count(*) FROM flows").hasRows("[[108]]");
            assertThat(McpClient.get(service.mcpUrl().resolve("/healthz")).statusCode())
                    .isEqualTo(200);
            assertThat(McpClient.get(service.mcpUrl().resolve("/readyz")).statusCode())
                    .isEqualTo(503);
            assertThat(waiting).noneMatch(CompletableFuture::isDone);

            importing.close();
            waiting.forEach(query -> query.join().hasRows("[[3, 321]]"));
            await().until(() ->
                    McpClient.get(service.mcpUrl().resolve("/readyz")).statusCode() == 200);
        }
    }
}
