package io.hdmcp.cli;

import io.hdmcp.connector.files.FileFollower;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.error.SetupException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** The records that this process serves itself: datasets for an embedded HD instance, and the user's files. */
record LocalData(List<VersionedDataset> hdDatasets, List<FileFollower> files) {
    static final String HD_CONNECTOR = "demo";
    static final String FILES_CONNECTOR = "local";

    /** Completes when every file has been imported. It fails with a {@link SetupException} as soon as one cannot be. */
    CompletableFuture<Void> imported() {
        CompletableFuture<Void> all = CompletableFuture.allOf(
                files.stream().map(FileFollower::firstImport).toArray(CompletableFuture<?>[]::new));
        for (FileFollower follower : files) {
            var unused = follower.firstImport().whenComplete((done, failure) -> {
                if (failure != null) {
                    all.completeExceptionally(failure);
                }
            });
        }
        return all;
    }

    CompletableFuture<?>[] unfinishedImports() {
        return files.stream()
                .map(FileFollower::firstImport)
                .filter(firstImport -> !firstImport.isDone())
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
