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
 * @param lists the tables named by --list
 * @param paths the paths named by --data. {@code files} follows these, and also the paths in proxies.yaml
 */
record LocalData(
        List<VersionedDataset> hdDatasets, FileDatasets files, List<FollowedPath> paths, List<ConnectorConfig> lists) {
    static final String HD_CONNECTOR = "demo";
    static final String FILES_CONNECTOR = "local";

    /**
     * Returns a future that completes when every first import has ended. The future fails with a {@link SetupException}
     * if none of the datasets of --data could be read.
     */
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

    /** Returns the error of each dataset whose first import failed. */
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

    /** Waits for {@code step}. If it failed with an unchecked exception, throws that exception unwrapped. */
    static void await(CompletableFuture<?> step) {
        try {
            step.join();
        } catch (CompletionException failed) {
            throw failed.getCause() instanceof RuntimeException cause ? cause : failed;
        }
    }
}
