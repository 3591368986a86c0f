package io.hdmcp.cli;

import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.connector.files.FileDatasets;
import io.hdmcp.connector.files.FileFollower;
import io.hdmcp.connector.files.FollowedPath;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.error.SetupException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/**
 * The records that this process serves itself: datasets for an embedded HD instance, and the user's files.
 *
 * @param lists those of --list
 * @param paths those of --data. {@code files} also follows those of proxies.yaml
 */
record LocalData(
        List<VersionedDataset> hdDatasets, FileDatasets files, List<FollowedPath> paths, List<ConnectorConfig> lists) {
    static final String HD_CONNECTOR = "demo";
    static final String FILES_CONNECTOR = "local";

    /** Completes when every first import has ended. It fails with a {@link SetupException} if none of --data could be read. */
    CompletableFuture<Void> imported() {
        return CompletableFuture.allOf(
                        allPaths().map(FollowedPath::firstImports).toArray(CompletableFuture<?>[]::new))
                .thenRun(() -> {
                    List<FileFollower> followers = paths.stream()
                            .flatMap(path -> path.followers().stream())
                            .toList();
                    if (!followers.isEmpty()
                            && followers.stream()
                                    .allMatch(follower -> follower.firstImport().isCompletedExceptionally())) {
                        await(followers.get(0).firstImport());
                    }
                });
    }

    Stream<FollowedPath> allPaths() {
        return Stream.concat(paths.stream(), files.paths().stream()).distinct();
    }

    /** Why each dataset that cannot be used could not be imported at the start. */
    List<SetupException> importFailures() {
        List<SetupException> failures = new ArrayList<>();
        allPaths()
                .flatMap(path -> path.followers().stream())
                .map(FileFollower::firstImport)
                .filter(CompletableFuture::isCompletedExceptionally)
                .forEach(failed -> {
                    try {
                        await(failed);
                    } catch (SetupException unreadable) {
                        failures.add(unreadable);
                    }
                });
        return failures;
    }

    CompletableFuture<?>[] unfinishedImports() {
        return allPaths()
                .map(FollowedPath::firstImports)
                .filter(imports -> !imports.isDone())
                .toArray(CompletableFuture<?>[]::new);
    }

    /** Blocks, and throws what {@code step} failed with. */
    static void await(CompletableFuture<?> step) {
        try {
            step.join();
        } catch (CompletionException failed) {
            throw failed.getCause() instanceof RuntimeException cause ? cause : failed;
        }
    }
}
