package io.hdmcp.config;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hdmcp.model.address.NamedNetworks;
import io.hdmcp.model.error.SetupException;
import io.hdmcp.runtime.TypedEventBus;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import io.vertx.junit5.VertxTestContext;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(VertxExtension.class)
class ConfigWatcherTest {
    private static final String LIST = "proxies:\n a: {url: 'http://127.0.0.1:1'}\n";

    private final BlockingQueue<ConnectorList> published = new LinkedBlockingQueue<>();

    @TempDir
    private Path folder;

    private Path write(String name, String content) throws IOException {
        return Files.writeString(folder.resolve(name), content);
    }

    private Future<String> deploy(Vertx vertx, Path connectorList, NamedQueryFile namedQueries) {
        TypedEventBus bus = new TypedEventBus(vertx);
        bus.serveCommand(ConnectorList.CHANGED, published::add);
        return vertx.deployVerticle(
                new ConfigWatcher(bus, connectorList, ConnectorList.of(List.of()), namedQueries, list -> {}));
    }

    private Future<String> deploy(Vertx vertx, Path connectorList) {
        return deploy(vertx, connectorList, NamedQueryFile.read(vertx, null).await());
    }

    @Test
    void aRepeatedKeyStopsTheStartAndNamesItsLine(Vertx vertx, VertxTestContext test) throws IOException {
        deploy(vertx, write("proxies.yaml", LIST + " a: {url: 'http://127.0.0.1:2'}"))
                .onComplete(test.failing(cause -> test.verify(() -> {
                    assertThat(cause)
                            .isInstanceOf(SetupException.class)
                            .hasMessageEndingWith("line 3: 'a' appears twice.");
                    test.completeNow();
                })));
    }

    @Test
    void aDeletedFileKeepsTheLastListAndRestoringItClearsTheError(Vertx vertx) throws Exception {
        Path file = write("proxies.yaml", LIST);
        deploy(vertx, file).await();
        ConnectorList first = published.take();
        assertThat(first.connectors()).extracting(ConnectorConfig::name).containsExactly("a");

        Files.delete(file);
        assertThat(published.take())
                .isEqualTo(new ConnectorList(
                        first.connectors(),
                        List.of(),
                        NamedNetworks.NONE,
                        NamedNetworks.NONE,
                        file + " does not exist. The last good Proxy list stays in force."));

        write("proxies.yaml", LIST);
        assertThat(published.take()).isEqualTo(first);
    }

    @Test
    void aWatchedFileIsNotReadPastTheSizeLimit(Vertx vertx) throws Exception {
        Path file = write("proxies.yaml", LIST);
        deploy(vertx, file).await();
        published.take();

        // The file is sparse, and larger than any array.
        try (RandomAccessFile huge = new RandomAccessFile(file.toFile(), "rw")) {
            huge.setLength(3L << 30);
        }

        assertThat(published.take().loadError()).startsWith(file + " is larger than 1 MiB.");
    }

    @Test
    void aFileThatIsStillGrowingByCommentsIsNotApplied(Vertx vertx) throws Exception {
        Path file = write("proxies.yaml", LIST);
        deploy(vertx, file).await();
        published.take();

        write("proxies.yaml", "proxies:\n b:\n  url: http://127.0.0.1:1\n");
        // The writing lasts longer than the two scans that a stable file needs.
        LongSummaryStatistics pauses = new LongSummaryStatistics();
        for (int line = 0; line <= 90; line++) {
            long before = System.nanoTime();
            Thread.sleep(10);
            Files.writeString(file, line < 90 ? "  # a comment\n" : "  allow_groups: [netops]\n", APPEND);
            pauses.accept(System.nanoTime() - before);
        }

        assumeTrue(pauses.getMax() < 200_000_000, "The machine paused for so long that the file looked finished.");
        assertThat(published.take().connectors().get(0).allowGroups()).containsExactly("netops");
    }

    @Test
    void anEditBetweenTheFirstReadAndTheDeploymentIsApplied(Vertx vertx) throws Exception {
        Path file = write("queries.yaml", "queries: {before: {description: d, sql: SELECT 1}}");
        NamedQueryFile namedQueries = NamedQueryFile.read(vertx, file).await();
        BlockingQueue<List<NamedQuery>> changes = new LinkedBlockingQueue<>();
        namedQueries.addListener(changes::add);
        write("queries.yaml", "queries: {after: {description: d, sql: SELECT 1}}");

        deploy(vertx, write("proxies.yaml", LIST), namedQueries).await();

        assertThat(changes.take()).extracting(NamedQuery::name).containsExactly("after");
    }
}
