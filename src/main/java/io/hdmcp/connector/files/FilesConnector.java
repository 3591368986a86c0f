package io.hdmcp.connector.files;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.REFUSED;

import io.hdmcp.config.ConnectorConfig;
import io.hdmcp.connector.Catalog;
import io.hdmcp.connector.Connector;
import io.hdmcp.connector.DatasetExtent;
import io.hdmcp.connector.DoctorCheck;
import io.hdmcp.connector.FetchContext;
import io.hdmcp.model.Dataset;
import io.hdmcp.model.SqlNames;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.View;
import io.hdmcp.model.error.Failure;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The user's files as a connector. A fetch copies nothing: it pins the imported segments that overlap its window. */
public final class FilesConnector implements Connector {
    /** The suffixes that, appended to a dataset's name, name each table derived from its files. */
    private static final List<String> TABLE_SUFFIXES =
            List.of("", RejectLog.TABLE_SUFFIX, FileSnapshot.BY_START_SUFFIX, View.FLOWS_SUFFIX);

    private final Vertx vertx;
    private final List<Source> sources;
    private final Runnable onClose;

    /** A path, with what proxies.yaml says about it. */
    private record Source(FollowedPath path, String description, Map<String, String> columnDescriptions) {
        Dataset describe(Dataset dataset) {
            return dataset.with(
                    (description + " " + dataset.description()).strip(),
                    field -> field.withDescription(
                            columnDescriptions.getOrDefault(SqlNames.foldCase(field.name()), field.description())));
        }
    }

    private FilesConnector(Vertx vertx, List<Source> sources, Runnable onClose) {
        this.vertx = vertx;
        this.sources = sources;
        this.onClose = onClose;
    }

    /**
     * Creates a connector for the paths given with --data. The command owns those paths, so closing the connector does
     * not release them.
     */
    public static FilesConnector of(Vertx vertx, List<FollowedPath> paths) {
        return new FilesConnector(
                vertx,
                paths.stream().map(path -> new Source(path, "", Map.of())).toList(),
                () -> {});
    }

    /** Creates a connector for an entry of proxies.yaml. Its paths are followed until the connector is closed. */
    public static FilesConnector following(
            Vertx vertx, FileDatasets files, List<ConnectorConfig.FileDataset> datasets) {
        List<Source> sources = datasets.stream()
                .map(dataset -> new Source(
                        files.follow(
                                new DataPath(
                                        dataset.name(),
                                        dataset.path(),
                                        dataset.isFromCommandLine()
                                                ? DataPath.Origin.OPTION
                                                : DataPath.Origin.CONFIG_FILE),
                                dataset.options()),
                        dataset.description(),
                        dataset.columns()))
                .toList();
        return new FilesConnector(vertx, sources, () -> sources.forEach(source -> files.release(source.path)));
    }

    private Stream<FileFollower> followers() {
        return sources.stream().flatMap(source -> source.path.followers().stream());
    }

    @Override
    public Future<Void> awaitDatasets(FetchContext context, Predicate<String> isWanted) {
        List<Future<Void>> listings = sources.stream()
                .map(source -> source.path.firstListing())
                .filter(listing -> !listing.isDone())
                .map(listing -> Future.fromCompletionStage(listing, vertx.getOrCreateContext()))
                .toList();
        return context.cancellation()
                .race(Future.all(listings))
                .compose(listed -> Future.all(followers()
                        .filter(follower ->
                                TABLE_SUFFIXES.stream().anyMatch(suffix -> isWanted.test(follower.name() + suffix)))
                        .map(follower -> awaitCurrent(context, follower))
                        .toList()))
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
        if (context.caller().key() != null) {
            return Future.failedFuture(
                    new Failure(
                            REFUSED,
                            "File datasets cannot be used with a forwarded key, because there is no upstream store to check the key."));
        }
        Map<String, Long> uses = followers()
                .collect(Collectors.groupingBy(follower -> SqlNames.foldCase(follower.name()), Collectors.counting()));
        List<Dataset> datasets = new ArrayList<>();
        List<Dataset> unlisted = new ArrayList<>();
        List<View> flowViews = new ArrayList<>();
        Map<String, String> unusable = new LinkedHashMap<>();
        Map<String, List<String>> notes = new HashMap<>();
        for (Source source : sources) {
            for (FileFollower follower : source.path.followers()) {
                FileFollower.Status status = follower.status();
                FileSnapshot snapshot = status.snapshot();
                if (uses.getOrDefault(SqlNames.foldCase(follower.name()), 1L) > 1) {
                    unusable.put(
                            follower.name(),
                            "two paths give a dataset of this name. Give each path a name of its own, as in --data NAME=PATH");
                } else if (snapshot == null) {
                    unusable.put(
                            follower.name(),
                            status.isImporting()
                                    ? "it is still being imported (%.0f%%). A query on it waits for the import to finish"
                                            .formatted(100 * follower.progress())
                                    : Catalog.asSentenceFragment(status.problem()));
                } else {
                    datasets.add(source.describe(snapshot.dataset()));
                    notes.put(
                            follower.name(),
                            snapshot.notes().stream()
                                    .map(Catalog::asSentenceFragment)
                                    .toList());
                    if (!uses.containsKey(SqlNames.foldCase(follower.name() + RejectLog.TABLE_SUFFIX))) {
                        (snapshot.rejectSegments().isEmpty() ? unlisted : datasets)
                                .add(snapshot.rejects().dataset());
                    }
                    if (snapshot.flows() != null
                            && Stream.of(View.FLOWS_SUFFIX, FileSnapshot.BY_START_SUFFIX)
                                    .noneMatch(
                                            suffix -> uses.containsKey(SqlNames.foldCase(follower.name() + suffix)))) {
                        Optional<Dataset> byStart = snapshot.byStart().map(FileSnapshot::dataset);
                        byStart.ifPresent(unlisted::add);
                        flowViews.add(snapshot.flows().toView(follower.name(), byStart.orElse(snapshot.dataset())));
                    }
                }
            }
        }
        return Future.succeededFuture(new Catalog(datasets, unusable, List.of(), notes, unlisted, flowViews));
    }

    @Override
    public Future<DatasetExtent> extent(FetchContext context, Dataset dataset) {
        return followerOf(dataset)
                .map(follower -> FileSelection.snapshotOf(dataset, follower.status()))
                .map(snapshot -> new DatasetExtent(
                        snapshot.rows(), FileSnapshot.spanOf(snapshot.segments()), snapshot.distinctValues()));
    }

    @Override
    public Future<Selection> select(FetchContext context, Dataset dataset, TimeWindow window) {
        return followerOf(dataset).map(follower -> new FileSelection(vertx, context, follower, dataset, window));
    }

    private Future<FileFollower> followerOf(Dataset dataset) {
        return TABLE_SUFFIXES.stream()
                .flatMap(suffix -> followers().filter(follower -> dataset.name().equals(follower.name() + suffix)))
                .findFirst()
                .map(Future::succeededFuture)
                .orElseGet(() -> Future.failedFuture(new Failure(
                        BUSY,
                        "The files of " + Failure.quote(dataset.name())
                                + " have just been split into several datasets. Call describe_hd for their names.")));
    }

    /** There is no connection to check. */
    @Override
    public Future<List<DoctorCheck>> diagnose(FetchContext context) {
        return Future.succeededFuture(List.of());
    }

    @Override
    public void close() {
        onClose.run();
    }
}
