package io.hdmcp.connector.files;

import io.hdmcp.connector.Catalog;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.DatasetExtent;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.TimeWindow;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The user's files as a connector. A fetch copies nothing: it pins the imported segments that overlap its window. */
public final class FilesConnector implements Connector {

    private final Vertx vertx;
    private final List<FileFollower> followers;

    public FilesConnector(Vertx vertx, List<FileFollower> followers) {
        this.vertx = vertx;
        this.followers = followers;
    }

    @Override
    public Future<Void> awaitDatasets(FetchContext context, Predicate<String> isWanted) {
        return Future.all(followers.stream()
                        .filter(follower -> isWanted.test(follower.name()))
                        .map(follower -> awaitCurrent(context, follower))
                        .toList())
                .mapEmpty();
    }

    private Future<Void> awaitCurrent(FetchContext context, FileFollower follower) {
        FileFollower.Status status = follower.status();
        if (!status.isImporting() && !follower.isLagging()) {
            return Future.succeededFuture();
        }
        return FileSelection.awaitNextStatus(vertx, context, follower, status);
    }

    @Override
    public Future<Catalog> catalog(FetchContext context) {
        List<Dataset> datasets = new ArrayList<>();
        Map<String, String> unusable = new LinkedHashMap<>();
        Map<String, List<String>> notes = new HashMap<>();
        for (FileFollower follower : followers) {
            FileFollower.Status status = follower.status();
            FileSnapshot snapshot = status.snapshot();
            if (snapshot != null) {
                datasets.add(snapshot.dataset());
                notes.put(
                        follower.name(),
                        snapshot.notes().stream().map(Catalog::asClause).toList());
            } else {
                unusable.put(
                        follower.name(),
                        status.isImporting()
                                ? "it is still being imported (%.0f%%). A query of it waits for that"
                                        .formatted(100 * follower.progress())
                                : Catalog.asClause(status.problem()));
            }
        }
        return Future.succeededFuture(new Catalog(datasets, unusable, List.of(), notes));
    }

    @Override
    public Future<DatasetExtent> extent(FetchContext context, Dataset dataset) {
        return Future.succeededFuture(followerOf(dataset))
                .map(follower -> FileSelection.snapshotOf(dataset, follower.status()))
                .map(snapshot -> new DatasetExtent(snapshot.rows(), snapshot.span()));
    }

    @Override
    public Future<Selection> select(FetchContext context, Dataset dataset, TimeWindow window) {
        return Future.succeededFuture(followerOf(dataset))
                .map(follower -> new FileSelection(vertx, context, follower, dataset, window));
    }

    private FileFollower followerOf(Dataset dataset) {
        return followers.stream()
                .filter(follower -> follower.name().equals(dataset.name()))
                .findFirst()
                .orElseThrow();
    }

    /** There is no connection to check. */
    @Override
    public Future<List<DoctorCheck>> diagnose(FetchContext context) {
        return Future.succeededFuture(List.of());
    }

    @Override
    public void close() {
        // The followers belong to the command.
    }
}
