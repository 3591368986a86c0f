package io.hdmcp.cli;

import static io.hdmcp.model.error.ErrorCode.INVALID_ARGUMENT;

import io.hdmcp.cli.logging.Logging;
import io.hdmcp.config.Settings;
import io.hdmcp.connector.files.FileFollower;
import io.hdmcp.localhd.LocalHdInstance;
import io.hdmcp.localhd.files.FilesAdapter;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.error.Failure;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "local",
        description = "Run the local HD instance alone, on loopback: one Proxy with all the datasets given.")
final class LocalCommand implements Callable<Integer> {
    private final Map<String, String> environment;

    @Mixin
    private DataOptions data = new DataOptions();

    @Option(names = "--port", paramLabel = "PORT", description = "The Proxy's port; 0 picks a free one. Default: 6986.")
    private int port = 6986;

    LocalCommand(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public Integer call() throws SQLException {
        if (port < 0 || port > 65_535) {
            throw new Failure(INVALID_ARGUMENT, "--port is " + port + ". It must be from 0 to 65535.");
        }
        Settings settings = Settings.from(environment);
        Logging.applyFormat(settings.operation());
        try (CommandRuntime runtime = new CommandRuntime()) {

            LocalData local = data.load(runtime, settings, Clock.systemUTC());
            if (!local.lists().isEmpty()) {
                throw new Failure(
                        INVALID_ARGUMENT, "An HD instance has no lists. Pass --list to the service that queries it.");
            }
            LocalData.await(local.imported());
            List<VersionedDataset> datasets = new ArrayList<>(local.hdDatasets());
            for (FileFollower follower : local.paths().stream()
                    .flatMap(path -> path.followers().stream())
                    .toList()) {
                FilesAdapter adapter = new FilesAdapter(follower);
                runtime.onClose(adapter);
                datasets.add(adapter.dataset());
            }
            if (datasets.isEmpty()) {
                throw new Failure(INVALID_ARGUMENT, "There is nothing to serve. Pass --demo or --data.");
            }
            DataOptions.requireDistinct(
                    datasets.stream().map(VersionedDataset::name).toList());
            LocalHdInstance instance = runtime.deploy(new LocalHdInstance(datasets, port, null));
            runtime.awaitStopSignal("HD Proxy at " + instance.url());
        }
        return 0;
    }
}
