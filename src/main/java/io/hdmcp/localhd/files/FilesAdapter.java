package io.hdmcp.localhd.files;

import io.hdmcp.connector.files.FileFollower;
import io.hdmcp.connector.files.FileSnapshot;
import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.segment.NativeLibraries;
import io.hdmcp.segment.Segment;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes each snapshot of the user's files as a dataset of the local HD instance, from a thread of its own. */
public final class FilesAdapter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FilesAdapter.class);
    private static final long CHECK_MILLIS = 100;

    private final FileFollower follower;
    private final VersionedDataset dataset;
    private final DuckDBConnection duckdb;
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    /** The snapshots whose segments are pinned, because a client may still select from them. */
    private final List<SegmentSnapshot> pinned = new ArrayList<>();

    private final Map<List<Object>, Map<Long, Long>> knownCounts = new HashMap<>();
    private FileFollower.@Nullable Status published;

    /** Blocks until the follower's present snapshot is published. */
    public FilesAdapter(FileFollower follower) throws SQLException {
        this.follower = follower;
        this.dataset = new VersionedDataset(follower.name());
        NativeLibraries.load();
        this.duckdb = (DuckDBConnection) DriverManager.getConnection("jdbc:duckdb:");
        update();
        var unused = thread.scheduleWithFixedDelay(this::update, CHECK_MILLIS, CHECK_MILLIS, TimeUnit.MILLISECONDS);
    }

    public VersionedDataset dataset() {
        return dataset;
    }

    private void update() {
        FileFollower.Status status = follower.status();
        if (!status.equals(published)) {
            published = status;
            publish(status);
        }
        dataset.setLagging(follower.isLagging());
        List<DatasetSnapshot> readable = dataset.readableSnapshots();
        pinned.stream()
                .filter(old -> !readable.contains(old))
                .forEach(old -> old.files.segments().forEach(Segment::release));
        pinned.retainAll(readable);
    }

    private void publish(FileFollower.Status status) {
        FileSnapshot files = status.snapshot();
        if (files == null) {
            dataset.markUnavailable(status.problem());
            return;
        }
        if (files.dataset().recordBytes() > WireLimits.MAX_RECORD_BYTES - FileSnapshot.MAX_ROW_TEXT_BYTES) {
            dataset.markUnavailable(
                    "it has too many columns for an HD record. Serve each kind of file as a separate dataset");
            return;
        }
        List<Segment> segments =
                files.segments().stream().filter(Segment::tryPin).toList();
        try {
            // If a segment is gone or damaged, the follower has a newer snapshot or will soon make one.
            if (segments.size() == files.segments().size()
                    && segments.stream().filter(Segment::verify).count() == segments.size()) {
                SegmentSnapshot snapshot = new SegmentSnapshot(files, duckdb, knownCounts);
                pinned.add(snapshot);
                dataset.publish(snapshot);
                return;
            }
        } catch (SQLException unreadable) {
            LOG.error("Could not count the records of '{}'", follower.name(), unreadable);
        }
        segments.forEach(Segment::release);
        dataset.markUnavailable("it is being imported again");
    }

    @Override
    public void close() throws SQLException, InterruptedException {
        thread.shutdown();
        var unused = thread.awaitTermination(1, TimeUnit.MINUTES);
        pinned.forEach(snapshot -> snapshot.files.segments().forEach(Segment::release));
        duckdb.close();
    }
}
