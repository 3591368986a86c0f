package io.hdmcp.query.export;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.NO_FETCH;
import static io.hdmcp.model.error.ErrorCode.TOO_LARGE;

import io.hdmcp.auth.Caller;
import io.hdmcp.engine.Engine;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.history.AuditLog;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.query.run.RunningQuery;
import io.hdmcp.runtime.Cancellation;
import io.hdmcp.runtime.FairLimit;
import io.hdmcp.runtime.Timers;
import io.hdmcp.segment.PrivateFiles;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/**
 * Keeps exported files until they expire, within their share of the disk budget. Only the coordinator's event loop may
 * use this class.
 */
public final class ExportStore {
    private static final Duration LINK_LIFETIME = Duration.ofHours(1);

    /** DuckDB cannot be told a size at which to stop, so the file is measured while it is written. */
    private static final long SIZE_CHECK_MILLIS = 50;

    /** Every file counts as at least the disk budget divided by this number, which bounds the number of files. */
    private static final int MAX_FILES = 4000;

    private final Vertx vertx;
    private final Engine engine;
    private final Timers timers;
    private final FairLimit disk;

    /** The finished exports that have a link, by their file names, oldest first. */
    private final Map<String, Entry> finished = new LinkedHashMap<>();

    private final class Entry {
        final Export export;
        final String queryId;
        final Caller owner;
        final FairLimit.Lease lease;
        long reservedBytes;
        long expiresNanos;
        boolean wasDownloaded;

        /**
         * For an export over stdio, the disk space that earlier exports take. Those files belong to the user, so they
         * are never deleted to make room.
         */
        long earlierLocalBytes;

        Entry(Export export, RunningQuery query) {
            this.export = export;
            this.queryId = query.id;
            this.owner = query.context.caller();
            Context loop = vertx.getOrCreateContext();
            Cancellation cancellation = query.cancellation();
            // Exports count as a separate tenant, so that a caller's own streams can also displace that caller's old
            // exports.
            this.lease = disk.newLease(
                    "exports of " + owner.tenant(),
                    () -> loop.runOnContext(now -> {
                        if (finished.containsKey(export.fileName(queryId))) {
                            var unused = delete(this);
                        } else {
                            cancellation.cancel(noRoom());
                        }
                    }));
        }

        boolean isLocal() {
            return owner.endpointUrl() == null;
        }

        long minBytes() {
            return lease.capacity() / MAX_FILES;
        }
    }

    /** {@code disk} is counted in bytes. */
    public ExportStore(Vertx vertx, Engine engine, Timers timers, FairLimit disk) {
        this.vertx = vertx;
        this.engine = engine;
        this.timers = timers;
        this.disk = disk;
    }

    /** Runs {@code evaluate}, which has the engine write the file. If anything fails, no file is left. */
    public Future<QueryResult> write(RunningQuery query, Export export, Supplier<Future<QueryResult>> evaluate) {
        Entry entry = new Entry(export, query);
        query.auditDetails.put("format", export.format.label());
        return vertx.executeBlocking(() -> prepare(entry), false)
                .compose(path -> {
                    export.path = path;
                    Future<QueryResult> written = evaluate.get();
                    watchSize(entry, written, query.cancellation());
                    return written;
                })
                .compose(result -> vertx.executeBlocking(() -> Files.size(export.path()), false)
                        .compose(bytes -> keep(entry, bytes, query))
                        .map(kept -> {
                            query.auditDetails
                                    .put("rows", result.summary().totalRows())
                                    .put("bytes", export.bytes);
                            return result;
                        }))
                .recover(cause -> delete(entry).transform(deleted -> Future.failedFuture(translate(cause))));
    }

    /** Returns the path to write to. This method blocks. */
    private Path prepare(Entry entry) throws IOException {
        Path path = engine.newExportPath();
        if (entry.isLocal()) {
            entry.earlierLocalBytes = LocalExportFolders.totalBytes(path, entry.minBytes());
        }
        return path;
    }

    private static Throwable translate(Throwable cause) {
        return cause instanceof IOException unwritable
                ? new Failure(
                        TOO_LARGE,
                        "The export could not be written to HD_MCP_SPILL_DIR (" + PrivateFiles.reasonOf(unwritable)
                                + "). Have the operator make that folder writable, with room to spare.")
                : cause;
    }

    private void watchSize(Entry entry, Future<?> written, Cancellation cancellation) {
        vertx.timer(SIZE_CHECK_MILLIS)
                .compose(due -> vertx.executeBlocking(entry.export.path().toFile()::length, false))
                .onSuccess(bytes -> {
                    if (!written.isComplete() && !cancellation.isCancelled()) {
                        reserve(entry, bytes).ifPresent(cancellation::cancel);
                        watchSize(entry, written, cancellation);
                    }
                });
    }

    /**
     * Reserves disk space for the export. If necessary, the owner's downloaded exports are deleted to make room, oldest
     * first. Returns the failure if there is still not enough space.
     */
    private Optional<Failure> reserve(Entry entry, long bytes) {
        if (bytes > entry.lease.capacity()) {
            return Optional.of(
                    new Failure(
                            TOO_LARGE,
                            "The export is larger than " + entry.lease.capacity() / 1_000_000
                                    + " MB (HD_MCP_SPILL). Select fewer rows or columns, or use the format parquet, which is smallest."));
        }
        if (bytes + entry.earlierLocalBytes > entry.lease.capacity()) {
            return Optional.of(new Failure(
                    TOO_LARGE,
                    "Earlier exports take " + entry.earlierLocalBytes / 1_000_000
                            + " MB, which leaves too little of HD_MCP_SPILL for this one. Select less, or have the person move or delete the folders "
                            + LocalExportFolders.NAME_PREFIX + "* in HD_MCP_SPILL_DIR."));
        }
        while (bytes > entry.reservedBytes && !entry.lease.tryGrow(bytes - entry.reservedBytes)) {
            Optional<Entry> oldest = finished.values().stream()
                    .filter(other -> other.wasDownloaded && other.owner.tenant().equals(entry.owner.tenant()))
                    .findFirst();
            if (oldest.isEmpty()) {
                return Optional.of(noRoom());
            }
            var unused = delete(oldest.get());
        }
        entry.reservedBytes = Math.max(bytes, entry.reservedBytes);
        return Optional.empty();
    }

    private static Failure noRoom() {
        return new Failure(
                BUSY,
                "Other exports and results hold the disk space that this export needs (HD_MCP_SPILL). Select less, download your earlier exports so that they can be deleted, or try again later.");
    }

    private Future<?> keep(Entry entry, long bytes, RunningQuery query) {
        query.cancellation().throwIfCancelled();
        Optional<Failure> noRoom = reserve(entry, Math.max(bytes, entry.minBytes()));
        if (noRoom.isPresent()) {
            throw noRoom.get();
        }
        Export export = entry.export;
        Duration lifetime = entry.isLocal() ? LocalExportFolders.LIFETIME : LINK_LIFETIME;
        export.bytes = bytes;
        export.expiresAt = query.now + query.elapsedMillis() / 1000 + lifetime.toSeconds();
        if (entry.isLocal()) {
            entry.lease.release();
            return vertx.executeBlocking(
                    () -> export.path = LocalExportFolders.moveOut(export.path(), "export." + export.format.label()),
                    false);
        }
        entry.expiresNanos = timers.nanoTime() + lifetime.toNanos();
        finished.put(export.fileName(entry.queryId), entry);
        return Future.succeededFuture();
    }

    /**
     * Returns the caller's export, and audits the call as a download. Another caller's export gets the same error as
     * one that does not exist.
     */
    public Export open(String fileName, Caller caller) {
        Entry entry = finished.get(fileName);
        if (entry == null || !entry.owner.hasSameIdentityAs(caller)) {
            AuditLog.recordDownload(caller, null);
            throw new Failure(
                    NO_FETCH,
                    "There is no such export: it has expired, was deleted to make room, or was made by another user. Export the result again.");
        }
        entry.wasDownloaded = true;
        AuditLog.recordDownload(caller, entry.queryId);
        return entry.export;
    }

    public void deleteExpired() {
        finished.values().stream()
                .filter(entry -> entry.expiresNanos - timers.nanoTime() <= 0)
                .toList()
                .forEach(entry -> {
                    var unused = delete(entry);
                });
    }

    /** Deletes the expired exports that were made over stdio, by this process or any other. */
    public Future<?> deleteExpiredLocalFiles() {
        return vertx.executeBlocking(
                () -> {
                    LocalExportFolders.deleteExpired(engine.newExportPath());
                    return null;
                },
                false);
    }

    private Future<?> delete(Entry entry) {
        finished.remove(entry.export.fileName(entry.queryId));
        entry.lease.release();
        entry.export.isDeleted = true;
        Optional<Path> path = Optional.ofNullable(entry.export.path);
        return vertx.executeBlocking(Executors.callable(() -> path.ifPresent(PrivateFiles::delete)), false);
    }
}
